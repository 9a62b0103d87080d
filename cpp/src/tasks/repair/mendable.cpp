#include "tasks/repair/mendable.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/names.hpp"

namespace stillfair {

void refuse_to_mend(const std::string& name, std::string_view reason) {
  refuse("Trees cannot be added to ", quote(name), ", since ", reason, '.');
}

void Mendable::require_blind_to(std::span<const ColumnName> groups) const {
  const Texts& columns = *source_->columns;
  for (const ColumnName& group : groups) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      require(
          name_key(columns[at]) != name_key(group.name) || surely_ignores(at), "The model ",
          quote(source_->name), " reads ", quote(group.name),
          ", the group itself, and added trees cannot undo that. Train it without that column.");
    }
  }
}

StartRows Mendable::scored(const Positions& rows, const Batches& batches) {
  // Each position in the data with its place among `rows`, in the order of the batches.
  std::vector<std::pair<std::size_t, std::size_t>> wanted;
  wanted.reserve(rows.size());
  for (const std::uint32_t row : rows) wanted.emplace_back(row, wanted.size());
  std::ranges::sort(wanted);

  const std::size_t width = source_->columns->size();
  const auto values = std::make_shared<std::vector<double>>(rows.size() * width);
  std::vector<double> margins(rows.size());
  std::size_t done = 0, first = 0;
  for (const auto& batch : batches) {
    std::vector<std::size_t> own;
    for (std::size_t at = done; at < rows.size() && wanted[at].first < first + batch->rows; ++at) {
      own.push_back(wanted[at].first - first);
    }
    const Read found = own.empty() ? Read() : read(*batch, own);
    for (std::size_t at = 0; at < own.size(); ++at) {
      const std::size_t place = wanted[done++].second;
      std::copy_n(&found.values.at(at * width), width, &(*values)[place * width]);
      margins[place] = found.margins.at(at);
    }
    first += batch->rows;
  }
  return {values, FeatureRows::row_major(values->data(), rows.size(), width), uses(),
          std::move(margins)};
}

MendedModel Mendable::with(std::vector<AddedTree> trees) {
  for (AddedTree& tree : trees) {
    for (TreeNode& node : tree.nodes) {
      if (node.feature < 0 && source_->inverted()) node.value = -node.value;
    }
  }
  return with_second(trees);
}

std::shared_ptr<ModelSource> Mendable::opened(GivenModel given, Texts positive) const {
  const auto terms = std::make_shared<ModelTerms>(*source_->terms);
  terms->positive = std::move(positive);
  terms->features = *source_->columns;
  // The starting model has passed the tests for training rows and lost codes on these same rows.
  terms->options.verifying = true;
  given.host = source_->given.host;
  return std::make_shared<ModelSource>("repaired", std::move(given), terms,
                                       [&](const ModelSource&) { return source_->threshold; });
}

}  // namespace stillfair
