#include "counts/amounts.hpp"

#include <algorithm>

#include "base/packed.hpp"
#include "counts/ranks.hpp"

namespace stillfair {
namespace {

constexpr double kUnknownNumber = std::numeric_limits<double>::quiet_NaN();

template <typename Number>
Numbers for_each_row(std::size_t size, Number number_in) {
  const std::shared_ptr<double[]> held(new double[size]);
  double* const numbers = held.get();
  for (std::size_t row = 0; row < size; ++row) numbers[row] = number_in(row);
  return {std::span<const double>(numbers, size), held};
}

// As doubles, with NaN in the rows that count for nothing.
Numbers kept_numbers(const Numbers& numbers, const Rows& rows) {
  Numbers all = numbers.widened();
  if (rows.dropped == nullptr && rows.count.empty()) return all;
  return for_each_row(rows.group.size(), [&, own = all.doubles()](std::size_t row) {
    const bool counts = !rows.is_dropped(row) && (rows.count.empty() || rows.count[row] > 0);
    return counts ? own[row] : kUnknownNumber;
  });
}

template <typename Counts, typename Add>
void add_each_of(Counts& to, const Counts& from, Add add) {
  to.resize(std::max(to.size(), from.size()));
  for (std::size_t at = 0; at < from.size(); ++at) add(to[at], from[at]);
}

class WithAmounts : public Reducer {
 public:
  WithAmounts(std::unique_ptr<Reducer> reducer, const Inputs& inputs)
      : reducer_(std::move(reducer)), inputs_(inputs) {
    if (std::ranges::any_of(inputs.amounts, &Amount::of_ranks)) ranks_.emplace(inputs);
  }

  void add(const Batch& batch, const Rows& rows, Tally& tally) override {
    if (ranks_) ranks_->require_sound(batch, rows);
    reducer_->add(batch, rows, tally);
    tally.summaries.edit<Amounts>().add(rows, inputs_);
  }
  void finish(Tally& tally) override { reducer_->finish(tally); }

 private:
  std::unique_ptr<Reducer> reducer_;
  const Inputs& inputs_;
  std::optional<Ranks> ranks_;
};

}  // namespace

Span range_in(const Spec& spec) {
  return spec.range ? Span{spec.range->at(0), spec.range->at(1)} : Span();
}

Numbers amounts_of(const Amount& amount, const Spec& spec, const Rows& rows, std::size_t model) {
  Numbers outputs = kept_numbers(*rows.outputs.at(model), rows);
  const bool is_limited = spec.range && !amount.of_ranks;
  if (amount.of == output_itself && !is_limited) return outputs;
  const Span range = is_limited ? range_in(spec) : Span{-HUGE_VAL, HUGE_VAL};
  const auto limited = [range](double number) { return std::clamp(number, range.low, range.high); };
  const Numbers truths = rows.true_outputs != nullptr ? rows.true_outputs->widened() : outputs;
  return for_each_row(rows.group.size(),
                      [&, own = outputs.doubles(), truth = truths.doubles()](std::size_t row) {
                        return amount.of(limited(own[row]), limited(truth[row]));
                      });
}

// Each amount is at its extremes where the numbers are at theirs.
Span reach_of(const Amount& amount, Span range, double before, double after) {
  if (amount.of_ranks) range = {1, HUGE_VAL};
  // With no number known, nothing is estimated.
  if (range.is_empty()) range = {0, 1};
  const std::array ends{range.low, range.high};
  Span reach;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const double truth = ends[corner / 4];
    const double value = before * amount.of(ends[corner / 2 % 2], truth) +
                         after * amount.of(ends[corner % 2], truth);
    reach.cover({value, value});
  }
  return reach;
}

void Amounts::add(const Rows& rows, const Inputs& inputs) {
  // About a gigabyte.
  constexpr std::size_t kMostBins = 16'000'000;
  std::size_t bins = 0;
  const Spec& spec = inputs.spec;
  if (!std::ranges::all_of(inputs.amounts, &Amount::of_ranks)) add_range(rows, spec);
  for (const Amount& amount : inputs.amounts) {
    OfAmount& own = by_name_[amount.name];
    own.values.resize(rows.outputs.size());
    own.changes.resize(rows.outputs.size() - 1);
    const auto add_to = [&](Histograms& histograms, const Numbers& values) {
      histograms.add(values.doubles(), rows, inputs.threads);
      require(
          (bins += histograms.bins()) <= kMostBins,
          "The means of so many groups under so many models would fill the memory. Merge groups, "
          "or check the updates in several calls, each with its share of `delta`.");
    };
    const Numbers audited = amounts_of(amount, spec, rows, 0);
    const std::span<const double> old = audited.doubles();
    add_to(own.values[0], audited);
    if (spec.scale == "sd") {
      add_to(own.squares, for_each_row(old.size(), [&](auto row) { return old[row] * old[row]; }));
    }
    for (std::size_t update = 0; update < own.changes.size(); ++update) {
      const Numbers updated = amounts_of(amount, spec, rows, update + 1);
      const std::span<const double> now = updated.doubles();
      add_to(own.values[update + 1], updated);
      add_to(own.changes[update],
             for_each_row(old.size(), [&](auto row) { return now[row] - old[row]; }));
    }
  }
}

void Amounts::add_range(const Rows& rows, const Spec& spec) {
  given_ = range_in(spec);
  given_was_seen_ = spec.range_was_seen.value_or(false);
  const auto rows_outside = [&](const Numbers* numbers) {
    Bits found(rows.group.size());
    if (numbers == nullptr) return found;
    const Numbers kept = kept_numbers(*numbers, rows);
    const std::span<const double> all = kept.doubles();
    const Span own = Span::of(all);
    seen_.cover(own);
    if (given_.is_empty() || (own.low >= given_.low && own.high <= given_.high)) return found;
    for (std::size_t row = 0; row < all.size(); ++row) {
      found.set(row, all[row] < given_.low || all[row] > given_.high);
    }
    return found;
  };
  const Bits audited = rows_outside(rows.outputs[0]) | rows_outside(rows.true_outputs);
  outside_.resize(rows.outputs.size());
  for (std::size_t model = 0; model < outside_.size(); ++model) {
    const Bits either = model == 0 ? audited : audited | rows_outside(rows.outputs[model]);
    for (std::size_t word = 0; word < either.words().size(); ++word) {
      for_each_bit(either.words()[word], 64 * word, [&](std::size_t row) {
        outside_[model] += rows.count.empty() ? 1 : static_cast<std::uint64_t>(rows.count[row]);
      });
    }
  }
}

void Amounts::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const Amounts&>(other);
  given_ = more.given_;
  given_was_seen_ = more.given_was_seen_;
  seen_.cover(more.seen_);
  add_each_of(outside_, more.outside_, [](auto& to, auto from) { to += from; });
  const auto absorb_one = [&](Histograms& to, const Histograms& from) {
    to.absorb(from, group_of);
  };
  for (const auto& [name, from] : more.by_name_) {
    OfAmount& own = by_name_[name];
    add_each_of(own.values, from.values, absorb_one);
    add_each_of(own.changes, from.changes, absorb_one);
    absorb_one(own.squares, from.squares);
  }
}

void Amounts::pack_into(std::string& out) const {
  out += packed(by_name_, given_, given_was_seen_, seen_, outside_);
}

void Amounts::unpack_from(std::string_view& bytes) {
  const auto fill = [&]<typename... Parts>(Parts&... parts) {
    ((parts = unpack<Parts>(bytes)), ...);
  };
  fill(by_name_, given_, given_was_seen_, seen_, outside_);
}

Json Amounts::stored() const {
  Json json = Json::Object();
  for (const auto& [name, own] : by_name_) {
    json.add(name, Json::Array{own.values.at(0).stored(), own.values.at(1).stored(),
                               own.changes.at(0).stored()});
  }
  return json;
}

void Amounts::restore(const Json& stored, const Spec& spec) {
  given_ = range_in(spec);
  for (const auto& [name, own] : stored.object()) {
    const auto at = [&all = own.array()](std::size_t place) {
      return Histograms::restored(all.at(place));
    };
    by_name_[name] = {{at(0), at(1)}, {at(2)}};
  }
}

const Amounts::OfAmount& Amounts::of(const std::string& name) const {
  static const OfAmount none;
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : none;
}

Span Amounts::range() const {
  if (!given_.is_empty()) return given_;
  return !seen_.is_empty() && seen_.low >= 0 && seen_.high <= 1 ? Span{0, 1} : seen_;
}

std::unique_ptr<Reducer> with_amounts(std::unique_ptr<Reducer> reducer, const Inputs& inputs) {
  if (inputs.amounts.empty()) return reducer;
  return std::make_unique<WithAmounts>(std::move(reducer), inputs);
}

}  // namespace stillfair
