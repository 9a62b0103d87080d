#include "models/tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "models/limits.hpp"

namespace stillfair {

Tree::Tree(std::span<const TreeNode> nodes, std::vector<CategorySet> category_sets)
    : category_sets_(std::move(category_sets)),
      lowest_leaf_(std::numeric_limits<double>::infinity()),
      highest_leaf_(-lowest_leaf_) {
  require(!nodes.empty() && nodes.size() <= model_limits::kNodes, "A tree has ", nodes.size(),
          " nodes; it needs from 1 to ", model_limits::kNodes, ".");
  for (CategorySet& set : category_sets_) {
    if (!std::ranges::is_sorted(set)) std::ranges::sort(set);
    set.erase(std::ranges::unique(set).begin(), set.end());
    require(set.empty() || set.back() < model_limits::kCategoryCodes,
            "A tree's category codes must be below ", model_limits::kCategoryCodes, ".");
  }

  // nodes_ is its own queue: until a node is visited, `left` holds its index in `nodes`.
  std::vector<std::uint8_t> reached(nodes.size());
  reached[0] = 1;
  nodes_.resize(nodes.size());
  std::uint32_t queued = 1;
  for (std::uint32_t at = 0, level_end = 1; at < queued; ++at) {
    if (at == level_end) {
      level_end = queued;
      require(++depth_ <= model_limits::kTreeDepth, "A tree is deeper than the limit of ",
              model_limits::kTreeDepth, " levels.");
    }
    const std::size_t index = nodes_[at].left;
    const TreeNode& node = nodes[index];
    if (node.feature < 0) {
      if (!(std::abs(node.value) <= model_limits::kParameter)) {
        refuse("Leaf ", index, " of a tree has the value ", node.value, ", which is out of range.");
      }
      nodes_[at] = {node.value, at, 0};
      lowest_leaf_ = std::min(lowest_leaf_, node.value);
      highest_leaf_ = std::max(highest_leaf_, node.value);
      continue;
    }
    nodes_[at] = held_split(node, index);
    nodes_[at].left = queued;
    for (const std::int32_t child : {node.left, node.right}) {
      if (child < 0 || std::size_t(child) >= nodes.size()) {
        refuse("Node ", index, " of a tree points to node ", child, ", which does not exist.");
      }
      if (std::exchange(reached[child], 1) != 0) {
        refuse("Node ", child, " of a tree is reached twice: it has a cycle or a shared branch.");
      }
      nodes_[queued++].left = child;
    }
  }
  nodes_.resize(queued);
}

Tree::Node Tree::held_split(const TreeNode& node, std::size_t index) {
  if (std::size_t(node.feature) >= model_limits::kFeatures) {
    refuse("Node ", index, " of a tree reads feature ", node.feature, "; the limit is ",
           model_limits::kFeatures, " features.");
  }
  features_ = std::max<std::size_t>(features_, node.feature + 1);
  const std::uint32_t test = 2 * (node.feature + 1) + (node.missing_left ? 1 : 0);
  if (node.categories < 0) {
    if (std::isnan(node.value)) refuse("Node ", index, " of a tree has no threshold.");
    return {node.value, 0, test};
  }
  if (std::size_t(node.categories) >= category_sets_.size()) {
    refuse("Node ", index, " of a tree names category set ", node.categories, " of ",
           category_sets_.size(), ".");
  }
  return {double(node.categories), 0, test | Node::kCategorical};
}

bool Tree::goes_left(const Node& split, double x) const {
  if (std::isnan(x)) return split.missing_left();
  if (!split.is_categorical()) return x <= split.value;
  return x >= 0 && x < double(model_limits::kCategoryCodes) &&
         std::ranges::binary_search(categories_of(split), static_cast<std::uint32_t>(x));
}

std::size_t Tree::leaf_for(std::span<const double> row) const {
  const Node* node = nodes_.data();
  while (!node->is_leaf()) {
    node = &nodes_[node->left + (goes_left(*node, row[node->feature()]) ? 0 : 1)];
  }
  return node->left;
}

}  // namespace stillfair
