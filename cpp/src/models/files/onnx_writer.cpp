#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"
#include "models/files/onnx_trees.hpp"
#include "models/saving.hpp"

namespace stillfair {
namespace {

template <typename Key>
using CodeBook = std::map<Key, std::int64_t>;

// Leading zeros mark a code, such as 007.
std::optional<double> double_in(std::string_view text) {
  return has_leading_zero(trimmed(text)) ? std::nullopt : parse_number(trimmed(text), '.');
}

// Each way to write a category has its index plus 1. The empty text is a missing value.
CodeBook<std::string> text_codes(const Input& input, const RawValues& raw) {
  CodeBook<std::string> by_key, codes;
  for (std::int64_t code = 0; const Json& label : input.labels.value()) {
    by_key[value_key(text_of(label))] = codes[text_of(label)] = ++code;
  }
  codes[""] = by_key[""];
  for (const std::string& text : raw.spellings) {
    const std::int64_t code = by_key[value_key(text)];
    if (code > 0 || spells_missing(text)) codes[text] = code;
  }
  for (const std::string& text : raw.missing) codes[text] = by_key[""];
  return codes;
}

// Nothing if some category is no number, or a double cannot tell it from another.
std::optional<CodeBook<double>> number_codes(const CodeBook<std::string>& texts) {
  CodeBook<double> codes;
  for (const auto& [text, code] : texts) {
    const std::optional<double> number = double_in(text);
    if (!number || !number_in(trimmed(text))) {
      if (code == texts.at("")) continue;
      return {};
    }
    if (std::abs(*number) >= 0x1p53 || codes.try_emplace(*number, code).first->second != code) {
      return {};
    }
  }
  return codes.empty() ? std::nullopt : std::optional(codes);
}

template <typename Key>
std::string coded_by(OnnxBuilder& graph, const std::string& column, const CodeBook<Key>& book) {
  std::vector<Key> keys;
  std::vector<std::int64_t> codes;
  for (const auto& [key, code] : book) {
    keys.push_back(key);
    codes.push_back(code);
  }
  return graph.looked_up(column, keys, codes);
}

std::string category_column(OnnxBuilder& graph, const Input& input, const RawValues& raw) {
  const CodeBook<std::string> texts = text_codes(input, raw);
  const auto numbers = raw.are_numbers ? number_codes(texts) : std::nullopt;
  graph.input(input.column, numbers ? OnnxType::real : OnnxType::text);
  if (!numbers) return coded_by(graph, input.column, texts);
  return graph.apply("Where", {graph.apply("IsNaN", {input.column}), graph.scalar(texts.at("")),
                               coded_by(graph, input.column, *numbers)});
}

std::string number_column(OnnxBuilder& graph, const Input& input, const RawValues& raw) {
  graph.input(input.column, OnnxType::real);
  std::string values = input.column;
  for (const std::string& text : raw.missing) {
    if (const std::optional<double> code = double_in(text)) {
      const std::string is_code = graph.apply("Equal", {values, graph.scalar(*code)});
      values = graph.apply("Where", {is_code, graph.scalar(double(NAN)), values});
    }
  }
  return values;
}

// A layer's outputs as its inputs are added in turn. A product of matrices would add them in an
// order of its own, which can move a score across its cut.
class LayerSum {
 public:
  LayerSum(OnnxBuilder& graph, const Layer& layer)
      : graph_(graph),
        weights_(layer.weights),
        width_(std::ssize(layer.biases)),
        sum_(graph.constant(layer.biases, {1, width_})) {}

  const std::string& sum() const { return sum_; }

  void add_number(const std::string& values) {
    add(graph_.apply("Mul", {values, graph_.constant(next_weights(1), {1, width_})}));
  }

  void add_one_hot(const std::string& codes, std::int64_t categories) {
    std::vector<double> weights = next_weights(categories);
    weights.insert(weights.begin(), width_, 0);
    add(graph_.apply("Gather", {graph_.constant(weights, {categories + 1, width_}),
                                graph_.reshaped(codes, {-1})}));
  }

 private:
  void add(const std::string& term) { sum_ = graph_.apply("Add", {sum_, term}); }

  std::vector<double> next_weights(std::int64_t inputs) {
    const std::span taken = weights_.first(inputs * width_);
    weights_ = weights_.subspan(taken.size());
    return {taken.begin(), taken.end()};
  }

  OnnxBuilder& graph_;
  std::span<const double> weights_;
  std::int64_t width_;
  std::string sum_;
};

std::string add_layers(OnnxBuilder& graph, std::span<const Layer> layers,
                       std::span<const Input> inputs, const Texts& columns) {
  LayerSum first(graph, layers[0]);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Input& input = inputs[at];
    if (input.labels) {
      first.add_one_hot(columns[at], std::ssize(*input.labels));
      continue;
    }
    const std::string is_missing = graph.apply("IsNaN", {columns[at]});
    first.add_number(
        graph.apply("Where", {is_missing, graph.scalar(input.fill.value()), columns[at]}));
    if (input.indicator) first.add_number(graph.cast(is_missing, OnnxType::real));
  }
  std::string sum = first.sum();
  for (const Layer& layer : layers.subspan(1)) {
    const std::string units = graph.apply("Relu", {sum});
    LayerSum next(graph, layer);
    for (std::int64_t unit = 0; std::cmp_less(unit, layer.inputs()); ++unit) {
      next.add_number(graph.along(1, "Gather", {units, graph.constant(std::vector{unit}, {1})}));
    }
    sum = next.sum();
  }
  return sum;
}

bool is_as_trained(const Model& model, std::span<const Input> inputs) {
  const bool has_trees = model.ensemble() != nullptr;
  const auto fits = [&](const Input& input) {
    if (input.labels) return input.one_hot != has_trees && !input.refuses_unseen;
    return has_trees ? !input.fill && !input.indicator : input.fill.has_value();
  };
  return std::ranges::all_of(inputs, fits) && model.scale() != Scale::margin &&
         (model.mlp() == nullptr || model.mlp()->activation == Activation::relu);
}

void add_outputs(OnnxBuilder& graph, const Model& model, const std::string& score) {
  const std::string is_positive = graph.apply("Greater", {score, graph.scalar(model.cut())});
  const std::string classes = graph.constant(std::vector<std::int64_t>{0, 1}, {2});
  const std::string place = graph.reshaped(graph.cast(is_positive, OnnxType::int64), {-1});
  graph.output("label", graph.apply("Gather", {classes, place}), OnnxType::int64,
               {OnnxBuilder::kRows});
  const std::string chance =
      model.scale() == Scale::log_odds ? graph.apply("Sigmoid", {score}) : score;
  const std::string other = graph.apply("Sub", {graph.scalar(1.0), chance});
  graph.output("probabilities", graph.along(1, "Concat", {other, chance}), OnnxType::real,
               {OnnxBuilder::kRows, 2});
}

}  // namespace

std::string onnx_file(const Model& model, std::span<const Input> inputs,
                      std::span<const RawValues> raw) {
  Texts names, columns;
  for (const Input& input : inputs) names.push_back(input.column);
  require(std::set(names.begin(), names.end()).size() == names.size() &&
              std::ranges::none_of(names, &std::string::empty),
          "An ONNX file needs a name of its own for each feature's column.");
  require(is_as_trained(model, inputs),
          "Only a model of a built-in family can be written as ONNX. Save this one as JSON.");
  OnnxBuilder graph(names);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const auto add = inputs[at].labels ? category_column : number_column;
    columns.push_back(add(graph, inputs[at], at < raw.size() ? raw[at] : RawValues()));
  }
  if (const Ensemble* ensemble = model.ensemble()) {
    add_outputs(graph, model, add_onnx_trees(graph, *ensemble, inputs, columns));
  } else {
    const Linear* linear = model.linear();
    const Mlp network = linear != nullptr ? Mlp{{{linear->weights, {linear->bias}}}} : *model.mlp();
    add_outputs(graph, model, add_layers(graph, network.layers, inputs, columns));
  }
  return graph.file();
}

void save_model(const Path& path, const Model& model, std::span<const Input> inputs,
                std::span<const RawValues> raw) {
  const bool is_onnx = name_key(path.extension().string()) == ".onnx";
  write_atomically(path, is_onnx ? onnx_file(model, inputs, raw) : model_file_text(model, inputs));
}

}  // namespace stillfair
