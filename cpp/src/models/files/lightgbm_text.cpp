#include "models/files/lightgbm_text.hpp"

#include <numeric>

#include "base/parallel.hpp"

namespace stillfair {
namespace {

using Block = LightGbmText::Block;

// LightGBM reads any value this small as 0.
constexpr double kZero = 1e-35F;

template <typename Number = std::int64_t>
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (std::size_t at = 0, end = 0; (at = text.find_first_not_of(' ', end)) < text.size();) {
    end = text.find(' ', at);
    numbers.push_back(static_cast<double>(parsed<Number>(text.substr(at, end - at))));
  }
  return numbers;
}

std::vector<CategorySet> category_sets(const Block& tree) {
  const std::int64_t count = parsed(tree["num_cat"]);
  if (count == 0) return {};
  const std::vector edges = numbers_in(tree["cat_boundaries"]);
  const std::vector words = numbers_in<std::uint32_t>(tree["cat_threshold"]);
  if (std::ssize(edges) - 1 != count || !divides(edges, words.size())) {
    throw Malformed("a tree's cat_boundaries do not fit its categories");
  }
  std::vector<CategorySet> sets(count);
  for (std::size_t at = 0; at < sets.size(); ++at) {
    const auto first = static_cast<std::size_t>(edges[at]);
    const auto end = static_cast<std::size_t>(edges[at + 1]);
    for (std::size_t code = 0; first + code / 32 < end; ++code) {
      const auto word = static_cast<std::uint32_t>(words[first + code / 32]);
      if ((word >> code % 32 & 1) != 0) sets[at].push_back(static_cast<std::uint32_t>(code));
    }
  }
  return sets;
}

// Its splits come first, and then its leaves.
Tree tree_from(const Block& tree, double factor, std::string_view leaf,
               std::vector<std::uint8_t>& uses) {
  const std::int64_t splits = parsed<std::int32_t>(tree["num_leaves"]) - 1LL;
  const auto column = [&](std::string_view name) {
    std::vector values = name == leaf || name == "threshold" ? numbers_in<double>(tree[name])
                                                             : numbers_in(tree[name]);
    if (std::ssize(values) != splits + (name == leaf ? 1 : 0)) {
      throw Malformed(say("a tree's ", name, " does not fit its number of leaves"));
    }
    values.insert(name == leaf ? values.begin() : values.end(), 2 * splits + 1 - values.size(), -1);
    return values;
  };
  std::vector feature = column("split_feature"), kinds = column("decision_type");
  std::vector left = column("left_child"), right = column("right_child");
  std::vector threshold = column("threshold"), leaves = column(leaf);
  std::vector<double> missing_left(leaves.size()), set_of_split(leaves.size(), -1);
  for (double& value : leaves) value *= factor;
  for (std::int64_t at = 0; at < splits; ++at) {
    const auto kind = static_cast<unsigned>(std::fmod(kinds[at], 16) + 16);
    const bool is_categorical = (kind & 1) != 0;
    const unsigned missing_rule = kind >> 2 & 3;
    double& cut = threshold[at];
    if (std::max(left[at], right[at]) >= double(splits) || (is_categorical && cut < 0)) {
      throw Malformed("a split points outside its tree");
    }
    // A negative child, ~k, is leaf k.
    for (double* child : {&left[at], &right[at]}) {
      if (*child < 0) *child = double(splits) - *child - 1;
    }
    // With no rule for missing values they count as 0. Missing categories go right.
    missing_left[at] = !is_categorical && (missing_rule == 0 ? cut >= 0 : (kind & 2) != 0) ? 1 : 0;
    if (is_categorical) set_of_split[at] = cut;
    if (cut >= -kZero && cut < kZero) cut = cut >= 0 ? kZero : std::nextafter(-kZero, -1);
    if (!all_within({&feature[at], 1}, double(uses.size()))) continue;
    using enum LightGbmText::Use;
    uses[std::size_t(feature[at])] |= is_categorical      ? kCategory
                                      : missing_rule == 1 ? kZeroIsMissing
                                                          : kNumber;
  }
  return tree_of({feature, left, right, threshold, leaves, missing_left, set_of_split},
                 category_sets(tree));
}

bool are_labels(const Json& labels) {
  if (labels.kind() != Json::Kind::array) return false;
  std::set<std::string> distinct;
  for (const Json& label : labels.array()) {
    using enum Json::Kind;
    if (label.is_null() || label.kind() == array || label.kind() == object) return false;
    distinct.insert(label.dump());
  }
  return distinct.size() == labels.array().size();
}

void require_sound_linear(const Block& tree, std::size_t width) {
  const std::vector counts = numbers_in<std::uint32_t>(tree["num_features"]);
  const std::vector features = numbers_in(tree["leaf_features"]);
  require(std::ssize(counts) == parsed(tree["num_leaves"]) &&
              counts.size() == numbers_in<double>(tree["leaf_const"]).size() &&
              std::reduce(counts.begin(), counts.end()) == double(features.size()) &&
              features.size() == numbers_in<double>(tree["leaf_coeff"]).size() &&
              all_within(features, double(width)),
          "a tree's linear leaves do not fit it");
}

}  // namespace

Block::Block(std::string_view text) {
  for (const std::string_view line : split(text, "\n")) {
    if (line.empty()) continue;
    const std::string_view name = line.substr(0, line.find('='));
    if (find(name) || lines.size() > 1000) refuse("its line ", quote(name), " is one too many");
    lines.emplace_back(name, after(line, "="));
  }
}

std::optional<std::string_view> Block::find(std::string_view name) const {
  const auto found = std::ranges::find(lines, name, &Line::first);
  return found != lines.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view Block::operator[](std::string_view name) const {
  const std::optional<std::string_view> value = find(name);
  if (!value) refuse_lack_of(name);
  return *value;
}

LightGbmText::LightGbmText(std::string_view text) {
  constexpr std::string_view kEnd = "\nend of trees\n";
  const std::size_t end = text.find(kEnd);
  require(end < text.size(), "it stops before the end of its trees");
  tail = text.substr(end + kEnd.size());
  const Words blocks = split(text.substr(0, end), "\nTree=");
  header = Block(blocks[0]);
  for (const std::string_view block : std::span(blocks).subspan(1)) {
    // With the "Tree=" before it.
    trees.emplace_back(std::string_view(block.data() - 5, block.size() + 5));
  }
  names = split(header["feature_names"], " ");
  require(parsed(header["max_feature_idx"]) == std::ssize(names) - 1 &&
              split(header["feature_infos"], " ").size() == names.size(),
          "its header does not fit its trees");
  if (const std::string_view stored = after(tail, "\npandas_categorical:"); !stored.empty()) {
    if (const Json lists = Json::parse(stored); !lists.is_null()) labels = lists.array();
  }
}

Model LightGbmText::model(std::size_t count, double factor, std::string_view leaf,
                          std::vector<std::uint8_t>& uses) const {
  uses.assign(names.size(), 0);
  Ensemble ensemble{names.size(), {}, 0, header.find("average_output").has_value()};
  for (const Block& tree : std::span(trees).first(std::min(count, trees.size()))) {
    check_interrupt();
    ensemble.trees.push_back(tree_from(tree, factor, leaf, uses));
  }
  return Model(std::move(ensemble));
}

void LightGbmText::require_sound() const {
  require(tail.find("\nend of parameters") < tail.size() ||
              (header.find("version") == "v2" && tail.find("\nparameters:") > tail.size()),
          "it stops before the end of its parameters");
  const std::string_view rest = text_in(after(tail, "\nend of parameters"));
  require(rest.empty() || !text_in(after(rest, "pandas_categorical:")).empty(),
          "it stops before the end of its categories");
  const std::int64_t outputs = parsed(header["num_tree_per_iteration"]);
  const Words words = split(header.find("objective").value_or(""), " ");
  const auto fits = [&](std::string_view word) {
    return !word.starts_with("num_class:") || parsed(after(word, ":")) == outputs;
  };
  require(trees.size() == numbers_in(header["tree_sizes"]).size() &&
              parsed(header["num_class"]) == outputs && std::ranges::all_of(words, fits) &&
              outputs > 0 && !trees.empty() && std::ssize(trees) % outputs == 0 &&
              std::ranges::all_of(labels, are_labels) && header.find("objective") != "" &&
              (outputs == 1 || (words[0] != "binary" && words[0] != "cross_entropy")),
          "its header does not fit its trees");
  for (const Block& tree : trees) {
    if (parsed(tree.find("is_linear").value_or("0")) != 0) require_sound_linear(tree, names.size());
  }
}

std::string LightGbmText::for_library() const {
  // The rest only describe the training, and we have not checked their lengths.
  const Words left_out{"tree_sizes",     "split_gain",  "internal_value", "internal_weight",
                       "internal_count", "leaf_weight", "leaf_count"};
  std::string text;
  const auto write = [&](const Block& block) {
    for (const auto& [name, value] : block.lines) {
      if (std::ranges::find(left_out, name) != left_out.end()) continue;
      text.append(name).append(&block == &header && value.empty() ? "" : "=").append(value) += '\n';
    }
    text += '\n';
  };
  write(header);
  std::ranges::for_each(trees, write);
  return text +
         "end of trees\n\npandas_categorical:" + (labels.empty() ? "null" : Json(labels).dump()) +
         '\n';
}

}  // namespace stillfair
