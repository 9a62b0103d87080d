#include "counts/probabilities.hpp"

#include <algorithm>
#include <cmath>

#include "base/packed.hpp"
#include "data/names.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostSums = 1 << 24;
// Probabilities are often rounded to two digits.
constexpr double kRounding = 0.005;

class WithProbabilities : public Reducer {
 public:
  WithProbabilities(const Spec& spec, std::unique_ptr<Reducer> plain)
      : columns_(probability_columns(spec)), plain_(std::move(plain)), x_(columns_.size() + 1) {}

  void add(const Batch& batch, const Rows& rows, Tally& tally) override {
    plain_->add(batch, rows, tally);
    numbers_.clear();
    for (const ColumnName& name : columns_) numbers_.push_back(batch.known_numbers(name).widened());
    auto& sums = tally.summaries.edit<ProbabilitySums>();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const auto count = rows.is_dropped(row) ? 0 : static_cast<std::uint64_t>(rows.weight_of(row));
      if (count == 0) continue;
      read(batch, row);
      const bool decision = (*rows.decision)[row];
      const std::uint32_t kind = 2U * rows.truth_in(row) + (decision ? 1 : 0);
      for (std::uint32_t line = 0; line <= rows.updates.size(); ++line) {
        if (line > 0 && (*rows.updates[line - 1])[row] == decision) continue;
        add_to(sums.at({rows.group[row], line, kind}, x_.size() * x_.size()), count);
      }
    }
  }

  void finish(Tally& tally) override { plain_->finish(tally); }

 private:
  void read(const Batch& batch, std::size_t row) {
    double total = 0;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double chance = numbers_[at].doubles()[row];
      if (!(chance >= 0 && chance <= 1 + 1e-6)) refuse_value(batch, at, row);
      total += chance;
    }
    if (std::abs(total - 1) > kRounding * static_cast<double>(columns_.size()) + 1e-6) {
      refuse("The probabilities of `group_probability` add up to ", general(total, 4), " in ",
             batch.where(row), ", not 1. Give a column for every group, and one for all others.");
    }
    x_[0] = static_cast<std::uint64_t>(ProbabilitySums::kOne);
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      x_[at + 1] = std::llround(numbers_[at].doubles()[row] / total * ProbabilitySums::kOne);
    }
  }

  void add_to(ProbabilitySums::Products& sums, std::uint64_t count) const {
    const std::size_t size = x_.size();
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = i; j < size; ++j) {
        sums[i * size + j] += static_cast<__uint128_t>(x_[i] * x_[j]) * count;
      }
    }
  }

  [[noreturn]] void refuse_value(const Batch& batch, std::size_t at, std::size_t row) const {
    const double chance = numbers_[at].doubles()[row];
    const std::string column = quote(columns_[at].name);
    require(!std::isnan(chance), "Column ", column, " has no probability in ", batch.where(row),
            ". Every row needs them all. Where nothing is known, give the population's shares.");
    refuse("Column ", column, " has ", general(chance), " in ", batch.where(row),
           ". A probability lies from 0 to 1", chance > 1 ? "; write 35% as 0.35." : ".");
  }

  std::vector<ColumnName> columns_;
  std::unique_ptr<Reducer> plain_;
  std::vector<Numbers> numbers_;
  std::vector<std::uint64_t> x_;
};

}  // namespace

ProbabilitySums::Products& ProbabilitySums::at(const Key& key, std::size_t size) {
  Products& sums = cells[key];
  if (!sums.empty()) return sums;
  require(cells.size() * size <= kMostSums,
          "`group_probability` has too many sums to keep for so many strata and updates. Give "
          "fewer `within` values, or fewer updates in one call.");
  sums.resize(size);
  return sums;
}

void ProbabilitySums::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  for (const auto& [key, more] : static_cast<const ProbabilitySums&>(other).cells) {
    const std::int64_t group = group_of[key[0]];
    if (group < 0) continue;
    Products& sums = at({static_cast<std::uint32_t>(group), key[1], key[2]}, more.size());
    std::ranges::transform(sums, more, sums.begin(), std::plus());
  }
}

void ProbabilitySums::pack_into(std::string& out) const { pack(cells, out); }

void ProbabilitySums::unpack_from(std::string_view& bytes) {
  cells = unpack<decltype(cells)>(bytes);
}

std::vector<ColumnName> probability_columns(const Spec& spec) {
  std::vector<ColumnName> columns;
  if (!spec.group_probability) return columns;
  for (const auto& [name, column] : *spec.group_probability) columns.push_back(column);
  return columns;
}

std::unique_ptr<Reducer> with_probabilities(const Spec& spec, std::unique_ptr<Reducer> plain) {
  return std::make_unique<WithProbabilities>(spec, std::move(plain));
}

}  // namespace stillfair
