#include "models/added_tree.hpp"
#include "models/files/lightgbm_text.hpp"

namespace stillfair {
namespace {

// The bits of a split's decision_type.
constexpr unsigned kByCategory = 1, kDefaultLeft = 2, kMissingIsZero = 4, kMissingIsNan = 8;

std::string line_of(std::string_view name, const std::vector<Json>& numbers) {
  std::string line = say(name, '=');
  for (const Json& number : numbers) line += (line.ends_with('=') ? "" : " ") + number.dump();
  return line + '\n';
}

std::string category_lines(const std::vector<CategorySet>& sets) {
  if (sets.empty()) return {};
  std::vector<Json> boundaries{Json(0)};
  std::vector<std::uint32_t> words;
  for (const CategorySet& set : sets) {
    const std::size_t first = words.size();
    words.resize(first + std::ranges::max(set) / 32 + 1);
    for (const std::uint32_t code : set) words[first + code / 32] |= 1U << code % 32;
    boundaries.emplace_back(words.size());
  }
  return line_of("cat_boundaries", boundaries) +
         line_of("cat_threshold", std::vector<Json>(words.begin(), words.end()));
}

std::string tree_text(const AddedTree& tree, std::size_t index, double factor,
                      const std::vector<std::uint8_t>& uses) {
  // Splits and leaves are numbered apart, and leaf k is written ~k.
  std::vector<int> number;
  number.reserve(tree.nodes.size());
  int splits = 0, leaves = 0;
  for (const TreeNode& node : tree.nodes) number.push_back(node.feature < 0 ? ~leaves++ : splits++);
  std::vector<Json> feature, threshold, kind, left, right, split_rows, value, leaf_rows;
  for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
    const TreeNode& node = tree.nodes[at];
    (node.feature < 0 ? leaf_rows : split_rows).emplace_back(tree.rows[at]);
    if (node.feature < 0) {
      value.emplace_back(node.value / factor);
      continue;
    }
    const bool by_zero = uses[node.feature] == LightGbmText::kZeroIsMissing;
    feature.emplace_back(node.feature);
    threshold.push_back(node.categories < 0 ? Json(node.value) : Json(node.categories));
    kind.emplace_back((node.categories < 0 ? 0 : kByCategory) |
                      (node.missing_left ? kDefaultLeft : 0) |
                      (by_zero ? kMissingIsZero : kMissingIsNan));
    left.emplace_back(number[node.left]);
    right.emplace_back(number[node.right]);
  }
  const std::vector<Json> zeros(splits, Json(0));
  return "Tree=" + std::to_string(index) + "\nnum_leaves=" + std::to_string(leaves) +
         "\nnum_cat=" + std::to_string(tree.category_sets.size()) + '\n' +
         line_of("split_feature", feature) + line_of("split_gain", zeros) +
         line_of("threshold", threshold) + line_of("decision_type", kind) +
         line_of("left_child", left) + line_of("right_child", right) +
         line_of("leaf_value", value) + line_of("leaf_weight", leaf_rows) +
         line_of("leaf_count", leaf_rows) + line_of("internal_value", zeros) +
         line_of("internal_weight", split_rows) + line_of("internal_count", split_rows) +
         category_lines(tree.category_sets) + "shrinkage=1\n\n\n";
}

std::string block_text(const LightGbmText::Block& block) {
  std::string text;
  for (const auto& [name, value] : block.lines) {
    if (name == "tree_sizes") continue;
    text.append(name).append(name == "tree" ? "" : "=").append(value) += '\n';
  }
  return text;
}

}  // namespace

std::string lightgbm_with(const Imported& booster, std::span<const AddedTree> trees) {
  std::string text(text_in(booster.bytes));
  std::erase(text, '\r');
  const LightGbmText saved(text);
  std::vector<std::uint8_t> uses;
  saved.model(saved.trees.size(), 1, "leaf_value", uses);

  std::string body;
  std::vector<Json> sizes;
  const auto add = [&](const std::string& tree) {
    body += tree;
    sizes.emplace_back(tree.size());
  };
  for (const LightGbmText::Block& tree : saved.trees) add(block_text(tree) + "\n\n");
  for (const AddedTree& tree : trees) {
    add(tree_text(tree, sizes.size(), booster.margin_factor, uses));
  }
  return block_text(saved.header) + line_of("tree_sizes", sizes) + '\n' + body + "end of trees\n" +
         std::string(saved.tail);
}

}  // namespace stillfair
