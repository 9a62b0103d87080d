#include "counts/truth_reader.hpp"

#include <cmath>

namespace stillfair {

TruthReader::TruthReader(const Inputs& inputs)
    : inputs_(inputs),
      labels_(inputs.spec.truth.value_or(""), inputs.spec.truth_positive, "truth_positive",
              inputs.threads, inputs.decisions.reading.labels) {}

Decided TruthReader::read(const Batch& batch, Seen& seen) {
  const std::optional<ColumnName>& column = inputs_.spec.truth;
  const Reading& reading = inputs_.decisions.reading;
  if (!column) return {};
  Decided truth;
  if (reading.true_labels) {
    truth = labels_.read(batch, seen);
    if (!reading.true_numbers) return truth;
    std::vector<double> numbers(batch.rows);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      numbers[row] = truth.missing && (*truth.missing)[row] ? NAN : truth.positive[row];
    }
    truth.scores = Numbers::of(std::move(numbers));
    return truth;
  }
  try {
    truth = read_scores(batch, *column, kNoThreshold, seen);
  } catch (const InputError& error) {
    refuse(error.message(), " If they are labels, name the positive ones with `truth_positive`.");
  }
  require_finite(truth, column->name, batch);
  return truth;
}

void require_finite(const Decided& read, const std::string& name, const Batch& batch) {
  constexpr double kLargest = 1e18;
  const Bits within = scored_within(read.scores, {-kLargest, kLargest});
  const std::size_t row = (~(read.missing ? within | *read.missing : within)).first();
  if (row >= within.size()) return;
  const double number =
      std::visit([&](auto all) -> double { return all[row]; }, read.scores.values);
  refuse(quote(name), " has ", general(number), " in ", batch.where(row),
         ". Each number must be finite, and within 1e18 of 0. Correct it, or name it with "
         "`missing` if it stands for no value.");
}

}  // namespace stillfair
