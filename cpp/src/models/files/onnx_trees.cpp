// ONNX's own tree operators add their leaves in an order that depends on the threads, which can
// move a score across its cut, and ONNX Runtime spells out a set of categories as a node for each.
// So the trees are tables here, and all rows go down a level at a time.

#include "models/files/onnx_trees.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"

namespace stillfair {
namespace {

// Trees that go down side by side. More would take fewer steps, and more memory for each row.
constexpr std::size_t kTreesAbreast = 16;

// For each set of categories, whether each code goes left. It starts with a set that has none.
class SetTable {
 public:
  explicit SetTable(std::span<const Input> inputs) : inputs_(inputs) {
    for (const Input& input : inputs) {
      if (input.labels) flags.resize(std::max(flags.size(), input.labels->size() + 1));
    }
  }

  std::int32_t start_of(const Tree& tree, const Tree::Node& split) {
    std::string left(inputs_[split.feature()].labels.value().size() + 1, 0);
    left[0] = split.missing_left() ? 1 : 0;
    for (const std::uint32_t code : tree.categories_of(split)) {
      if (code + 1 < left.size()) left[code + 1] = 1;
    }
    const auto [found, is_new] = starts_.try_emplace(left, flags.size());
    if (is_new) flags.insert(flags.end(), left.begin(), left.end());
    return found->second;
  }

  std::vector<std::uint8_t> flags;

 private:
  std::span<const Input> inputs_;
  std::map<std::string, std::int32_t> starts_;
};

// By tree, then by node. A leaf sends every row right, to itself.
struct NodeTables {
  NodeTables(std::span<const Tree> trees, std::span<const Input> inputs, SetTable& sets) {
    std::size_t most = 0;
    for (const Tree& tree : trees) {
      most = std::max(most, tree.nodes().size());
      depth = std::max(depth, tree.depth());
    }
    shape = {std::ssize(trees), std::int64_t(most)};
    read = right = set = std::vector<std::int32_t>(trees.size() * most);
    threshold = leaf = std::vector<double>(read.size(), NAN);
    for (std::size_t index = 0; index < trees.size(); ++index) {
      for (std::size_t at = index * most; const Tree::Node& node : trees[index].nodes()) {
        right[at] = std::int32_t(node.left + (node.is_leaf() ? 0 : 1));
        if (node.is_leaf()) {
          leaf[at++] = node.value;
          continue;
        }
        require(node.is_categorical() == inputs[node.feature()].labels.has_value(),
                "An ONNX file needs trees that split categories by sets, and numbers by size.");
        read[at] = std::int32_t(2 * node.feature() + (node.missing_left() ? 1 : 0));
        if (node.is_categorical()) set[at] = sets.start_of(trees[index], node);
        if (!node.is_categorical()) threshold[at] = node.value;
        ++at;
      }
    }
  }

  OnnxBuilder::Shape shape;
  std::size_t depth = 0;
  std::vector<std::int32_t> read, right, set;
  std::vector<double> threshold, leaf;
};

// What the splits read, by row. Each feature stands twice: a missing number is NaN in the first,
// which goes right, and -infinity in the second.
struct SplitValues {
  SplitValues(OnnxBuilder& graph, std::span<const Input> inputs, const Texts& columns) {
    const std::string size = graph.apply("Shape", {graph.apply("Transpose", {columns[0]})});
    zeros = graph.apply("Expand", {graph.scalar(std::int32_t{0}), size});
    const std::string no_number = graph.cast(zeros, OnnxType::real);
    Texts all_numbers, all_codes;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const std::string values = graph.apply("Transpose", {columns[at]});
      if (inputs[at].labels) {
        all_numbers.insert(all_numbers.end(), 2, no_number);
        all_codes.insert(all_codes.end(), 2, graph.cast(values, OnnxType::int32));
        continue;
      }
      all_numbers.push_back(values);
      all_numbers.push_back(
          graph.apply("Where", {graph.apply("IsNaN", {values}), graph.scalar(-HUGE_VAL), values}));
      all_codes.insert(all_codes.end(), 2, zeros);
    }
    numbers = graph.along(0, "Concat", all_numbers);
    codes = graph.along(0, "Concat", all_codes);
  }

  std::string zeros, numbers, codes;
};

// The value of each tree's leaf for each row. `sets` is empty if there are no categories.
std::string leaves_of(OnnxBuilder& graph, const NodeTables& tables, const SplitValues& values,
                      const std::string& sets) {
  const auto table = [&](const auto& entries) { return graph.constant(entries, tables.shape); };
  const std::string read = table(tables.read), right = table(tables.right);
  const std::string threshold = table(tables.threshold),
                    set = sets.empty() ? "" : table(tables.set);
  const std::vector<std::int32_t> roots(tables.shape[0]);
  std::string node =
      graph.apply("Add", {graph.constant(roots, {tables.shape[0], 1}), values.zeros});
  const auto at_node = [&](const std::string& entries) {
    return graph.along(1, "GatherElements", {entries, node});
  };
  for (std::size_t level = 0; level < tables.depth; ++level) {
    const std::string feature = at_node(read);
    const std::string number = graph.along(0, "GatherElements", {values.numbers, feature});
    std::string left = graph.apply("LessOrEqual", {number, at_node(threshold)});
    if (!sets.empty()) {
      const std::string code = graph.along(0, "GatherElements", {values.codes, feature});
      const std::string place = graph.apply("Add", {at_node(set), code});
      left = graph.apply("Or", {left, graph.apply("Gather", {sets, place})});
    }
    node = graph.apply("Sub", {at_node(right), graph.cast(left, OnnxType::int32)});
  }
  return at_node(table(tables.leaf));
}

}  // namespace

std::string add_onnx_trees(OnnxBuilder& graph, const Ensemble& ensemble,
                           std::span<const Input> inputs, const Texts& columns) {
  SetTable table(inputs);
  std::vector<NodeTables> groups;
  for (std::span<const Tree> left = ensemble.trees; !left.empty();) {
    const std::size_t count = std::min(kTreesAbreast, left.size());
    groups.emplace_back(left.first(count), inputs, table);
    left = left.subspan(count);
  }
  const std::string sets =
      table.flags.empty() ? "" : graph.constant(table.flags, {std::ssize(table.flags)});
  const SplitValues values(graph, inputs, columns);
  const std::string last = graph.constant(std::vector<std::int64_t>{-1}, {1});
  std::string sum = graph.cast(values.zeros, OnnxType::real);
  for (const NodeTables& group : groups) {
    const std::string terms =
        graph.along(0, "Concat", {sum, leaves_of(graph, group, values, sets)});
    const std::string sums = graph.apply("CumSum", {terms, graph.scalar(std::int64_t{0})});
    sum = graph.apply("Gather", {sums, last});
  }
  if (ensemble.averaged) {
    sum = graph.apply("Div", {sum, graph.scalar(double(ensemble.trees.size()))});
  }
  return graph.apply("Transpose", {graph.apply("Add", {sum, graph.scalar(ensemble.base)})});
}

}  // namespace stillfair
