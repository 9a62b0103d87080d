// Our own model file: a model with the encoding of its features. See docs/model-format.md.

#include <array>

#include "models/files/loaders.hpp"
#include "models/saving.hpp"

namespace stillfair {
namespace {

using enum Json::Kind;

constexpr int kFormat = 1;
// In the order of their enums.
constexpr std::array<std::string_view, 3> kScales{"log_odds", "probability", "margin"};
constexpr std::array<std::string_view, 4> kActivations{"identity", "relu", "tanh", "logistic"};

struct OwnModel final : Imported {
  std::vector<Input> encoding;

  std::vector<Input> inputs(const Features&) const override { return encoding; }
  std::string for_library() const override { return model_file_text(translation->model, encoding); }
};

std::shared_ptr<Imported> assembled(Model model, std::vector<Input> inputs) {
  auto own = std::make_shared<OwnModel>();
  std::size_t features = 0;
  for (const Input& input : inputs) {
    features += input.width();
    own->names.push_back(input.column);
  }
  require(features == model.features(), "The inputs make ", features,
          " features, but the model reads ", model.features(), ".");
  const bool has_trees = model.ensemble() != nullptr;
  own->format = ModelFormat::stillfair;
  own->width = inputs.size();
  own->translation = {std::move(model), {}, has_trees ? INFINITY : 1e200, has_trees};
  own->encoding = std::move(inputs);
  return own;
}

struct Field {
  const char* name;
  std::optional<Json::Kind> kind;
};

// A field that we do not know could change a decision.
void require_fields(const Document& document, std::initializer_list<Field> fields) {
  Texts names;
  bool is_exact = document.value.kind() == object && document.children.size() == fields.size();
  for (const Field& field : fields) {
    names.emplace_back(field.name);
    is_exact = is_exact && document.find(field.name) != nullptr;
  }
  require(is_exact, "expected an object with exactly the fields ", joined(names, ", "));
  for (const auto& [name, kind] : fields) {
    require(!kind || document[name].value.kind() == kind, "the field '", name,
            "' has the wrong type");
  }
}

template <typename Enum>
Enum read_name(const Document& name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name.text());
  if (found == names.end()) refuse_lack_of(name.text());
  return static_cast<Enum>(found - names.begin());
}

std::vector<double> read_numbers(const Document& list) {
  const std::span numbers = list.numbers();
  return {numbers.begin(), numbers.end()};
}

double read_bound(const Document& bound) {
  if (bound.value == "inf" || bound.value == "-inf") return parsed<double>(bound.text());
  return bound.number();
}

Input read_input(const Document& source) {
  const std::string& type = source["type"].text();
  Input input;
  if (type == "number") {
    require_fields(source, {{"type"}, {"column", text}, {"fill"}, {"indicator", boolean}});
    if (!source["fill"].is_null()) input.fill = source["fill"].number();
    input.indicator = source["indicator"].value.boolean();
  } else {
    require(type == "category", "an input has the unknown type ", quote(type));
    require_fields(source, {{"type"},
                            {"column", text},
                            {"categories", array},
                            {"one_hot", boolean},
                            {"unseen", text}});
    const std::string& unseen = source["unseen"].text();
    input.refuses_unseen = unseen == "refuse";
    require(input.refuses_unseen || unseen == "ignore", "unseen is ", quote(unseen),
            ". Use 'ignore' or 'refuse'.");
    // A NaN must not pass for the null that stands for an empty cell.
    input.labels =
        source["categories"].has_fractions ? std::vector<Json>() : source["categories"].values();
    input.one_hot = source["one_hot"].value.boolean();
  }
  input.column = source["column"].text();
  input.require_sound();
  return input;
}

Tree read_tree(const Document& tree) {
  require_fields(tree, {{"feature", array},
                        {"left", array},
                        {"right", array},
                        {"missing_left", array},
                        {"category_set", array},
                        {"value", array},
                        {"category_sets", array}});
  std::vector<CategorySet> sets;
  for (const Document& codes : tree["category_sets"].items()) {
    require(!codes.has_fractions && all_within(codes.numbers(), 0x1p31),
            "category codes must be whole numbers from 0 to 2^31 - 1");
    sets.emplace_back(codes.packed.begin(), codes.packed.end());
  }
  const Document& values = tree["value"];
  for (const Document& bound : values.children) read_bound(bound);
  return tree_of(
      {tree["feature"].wholes(), tree["left"].wholes(), tree["right"].wholes(), values.packed,
       values.packed, tree["missing_left"].wholes(), tree["category_set"].wholes()},
      std::move(sets));
}

Model::Form read_form(const Document& form, std::size_t features) {
  const std::string& type = form["type"].text();
  if (type == "linear") {
    require_fields(form, {{"type"}, {"weights", array}, {"bias"}});
    return Linear{read_numbers(form["weights"]), form["bias"].number()};
  }
  if (type == "mlp") {
    require_fields(form, {{"type"}, {"activation", text}, {"layers", array}});
    Mlp mlp{{}, read_name<Activation>(form["activation"], kActivations)};
    for (const Document& layer : form["layers"].items()) {
      require_fields(layer, {{"weights", array}, {"biases", array}});
      mlp.layers.push_back({read_numbers(layer["weights"]), read_numbers(layer["biases"])});
    }
    return mlp;
  }
  require(type == "trees", "the model has the unknown type ", quote(type));
  require_fields(form, {{"type"}, {"base"}, {"averaged", boolean}, {"trees", array}});
  Ensemble ensemble{features, {}, form["base"].number(), form["averaged"].value.boolean()};
  for (const Document& tree : form["trees"].items()) ensemble.trees.push_back(read_tree(tree));
  return ensemble;
}

Json bound_json(double value) { return std::isfinite(value) ? Json(value) : Json(general(value)); }

Json input_json(const Input& input) {
  if (!input.labels) {
    return Json::Object{{"type", "number"},
                        {"column", input.column},
                        {"fill", input.fill},
                        {"indicator", input.indicator}};
  }
  return Json::Object{{"type", "category"},
                      {"column", input.column},
                      {"categories", input.labels},
                      {"one_hot", input.one_hot},
                      {"unseen", input.refuses_unseen ? "refuse" : "ignore"}};
}

struct TreeLists {
  std::vector<std::int64_t> feature, left, right;
  Json::Array value;
  std::vector<std::int64_t> missing_left, category_set;
  std::vector<CategorySet> category_sets;

  explicit TreeLists(const Tree& tree) : category_sets(tree.category_sets()) {
    for (const Tree::Node& node : tree.nodes()) {
      feature.push_back(node.is_leaf() ? -1 : std::int64_t{node.feature()});
      left.push_back(node.is_leaf() ? -1 : std::int64_t{node.left});
      right.push_back(node.is_leaf() ? -1 : left.back() + 1);
      value.push_back(bound_json(node.is_categorical() ? 0 : node.value));
      missing_left.push_back(node.missing_left() ? 1 : 0);
      category_set.push_back(node.is_categorical() ? static_cast<std::int64_t>(node.value) : -1);
    }
  }
  STILLFAIR_FIELDS(feature, left, right, value, missing_left, category_set, category_sets)
};

}  // namespace

std::shared_ptr<Imported> load_own_format(const Document& document) {
  const Json& format = document["format"].value;
  require(format.kind() == whole && format == kFormat, "The model has format ",
          format.kind() == text ? quote(format.text()) : format.dump(),
          ", and this version of stillfair reads format ", kFormat, ". Upgrade stillfair.");
  require_fields(
      document,
      {{"kind"}, {"format"}, {"inputs", array}, {"scale", text}, {"cut"}, {"model", object}});
  std::vector<Input> inputs;
  std::size_t features = 0;
  for (const Document& source : document["inputs"].items()) {
    features += inputs.emplace_back(read_input(source)).width();
  }
  const auto scale = read_name<Scale>(document["scale"], kScales);
  const Model model(read_form(document["model"], features), scale);
  return assembled(model.with_cut(read_bound(document["cut"])), std::move(inputs));
}

std::shared_ptr<const Imported> own_model(Model model, std::vector<Input> inputs) {
  return assembled(std::move(model), std::move(inputs));
}

std::span<const Input> encoding_of(const Imported& own) {
  return dynamic_cast<const OwnModel&>(own).encoding;
}

Json form_json(const Model& model) {
  if (const Linear* linear = model.linear()) {
    return Json::Object{{"type", "linear"}, {"weights", linear->weights}, {"bias", linear->bias}};
  }
  Json form;
  if (const Mlp* mlp = model.mlp()) {
    form = Json::Object{{"type", "mlp"}, {"activation", kActivations[int(mlp->activation)]}};
    Json& layers = form.add("layers", {});
    for (const Layer& layer : mlp->layers) {
      layers.push_back(Json::Object{{"weights", layer.weights}, {"biases", layer.biases}});
    }
    return form;
  }
  const Ensemble& ensemble = *model.ensemble();
  form = Json::Object{{"type", "trees"}, {"base", ensemble.base}, {"averaged", ensemble.averaged}};
  Json& trees = form.add("trees", {});
  for (const Tree& tree : ensemble.trees) trees.push_back(TreeLists(tree));
  return form;
}

std::string model_file_text(const Model& model, std::span<const Input> inputs) {
  Json file = Json::Object{{"kind", "stillfair-model"},
                           {"format", kFormat},
                           {"inputs", {}},
                           {"scale", kScales[int(model.scale())]},
                           {"cut", bound_json(model.cut())}};
  Json& sources = file.set("inputs", {});
  for (const Input& input : inputs) sources.push_back(input_json(input));
  file.add("model", form_json(model));
  // Spaced as format 1 always was, so that a model saved again has its file's hash.
  std::string spaced;
  bool in_text = false;
  bool is_escaped = false;
  for (const char letter : file.dump()) {
    spaced += letter;
    in_text ^= letter == '"' && !is_escaped;
    is_escaped = letter == '\\' && !is_escaped;
    if (!in_text && (letter == ',' || letter == ':')) spaced += ' ';
  }
  return spaced + '\n';
}

}  // namespace stillfair
