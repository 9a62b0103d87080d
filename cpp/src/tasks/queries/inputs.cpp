#include "tasks/queries/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/bounds/bound.hpp"

namespace stillfair {
namespace {

// A few hundred answers say little about rarer categories.
constexpr std::size_t kMostCodes = 250;
constexpr std::size_t kMostOneHotCodes = 48;

}  // namespace

SurrogateInputs::SurrogateInputs(const Pool& pool, Family family, const RowList& answered,
                                 const Hints* hints)
    : pool_(&pool), hints_(hints) {
  if (has_trees(family)) categorical_ = pool.categorical;
  for (std::size_t feature = 0; feature < pool.features.features(); ++feature) {
    Source& source = sources_.emplace_back(Source{size_++, kUndefined});
    const bool is_category = std::ranges::count(pool.categorical, feature) > 0;
    if (has_trees(family) && !is_category) continue;
    std::vector<double> present;
    for (const std::uint32_t row : answered) {
      const double value = pool.features.at(row, feature);
      if (std::isfinite(value)) present.push_back(value);
    }
    const auto count = static_cast<double>(present.size());
    if (has_trees(family)) {
      source.form = Form::code;
      source.codes = commonest(present, kMostCodes);
    } else if (is_category && !present.empty()) {
      source.form = Form::one_hot;
      source.codes = commonest(present, kMostOneHotCodes);
      size_ += source.codes.size() - 1;
    } else {
      source.fill = std::accumulate(present.begin(), present.end(), 0.0) / std::max(count, 1.0);
      source.marks_missing = present.size() < answered.size();
      size_ += source.marks_missing ? 1 : 0;
    }
  }
  if (hints != nullptr) hinted_ = hints->numbers() + (has_trees(family) ? 0 : hints->flags());
  size_ += hinted_;
}

std::vector<double> SurrogateInputs::of(std::span<const std::uint32_t> rows) const {
  std::vector<double> inputs(rows.size() * size_);
  for (std::size_t feature = 0; feature < sources_.size(); ++feature) {
    const Source& source = sources_[feature];
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const double value = pool_->features.at(rows[at], feature);
      double* input = &inputs[at * size_ + source.first_input];
      if (source.form != Form::number) {
        const auto code = std::ranges::lower_bound(source.codes, value);
        const bool known = code != source.codes.end() && *code == value;
        const auto index = code - source.codes.begin();
        if (source.form == Form::code) input[0] = known ? static_cast<double>(index) : kUndefined;
        if (source.form == Form::one_hot && known) input[index] = 1;
      } else if (std::isfinite(value)) {
        input[0] = value;
      } else {
        input[0] = source.fill;
        if (source.marks_missing) input[1] = 1;
      }
    }
  }
  for (std::size_t at = 0; at < rows.size() && hinted_ > 0; ++at) {
    hints_->write(rows[at], std::span(inputs).subspan((at + 1) * size_ - hinted_, hinted_));
  }
  return inputs;
}

}  // namespace stillfair
