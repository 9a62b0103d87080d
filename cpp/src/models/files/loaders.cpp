#include "models/files/loaders.hpp"

#include "models/tree_columns.hpp"

namespace stillfair {
namespace {

constexpr std::uintmax_t kLargestFile = std::uintmax_t{1} << 31;

bool is_lightgbm(std::string_view text) {
  return text.starts_with("tree\n") || text.starts_with("tree\r\n");
}

std::shared_ptr<Imported> loaded(std::string_view bytes, const Provenance& provenance) {
  if (is_ubjson(bytes)) return load_xgboost(Document::from_ubjson(bytes), provenance);
  const std::string_view text = text_in(bytes);
  if (is_lightgbm(text)) return load_lightgbm(text, provenance);
  if (text.starts_with('{')) {
    const Document document = Document::from_json(text);
    if (document.or_empty("kind").value == "stillfair-model") return load_own_format(document);
    require(document.find("learner") != nullptr,
            "it was written by neither stillfair nor XGBoost's save_model");
    return load_xgboost(document, provenance);
  }
  auto other = std::make_shared<Imported>();
  if (bytes.starts_with('\x08')) other->format = ModelFormat::onnx;
  if (bytes.starts_with("PK")) other->format = ModelFormat::skops;
  if (bytes.starts_with('\x80')) other->format = ModelFormat::pickle;
  return other;
}

}  // namespace

std::shared_ptr<const Imported> load_model(std::string bytes, const Provenance& provenance) {
  const std::shared_ptr<Imported> imported = loaded(bytes, provenance);
  imported->bytes = std::move(bytes);
  return imported;
}

std::shared_ptr<const Imported> read_model(const Path& path) {
  const char* kind = "a model";
  try {
    std::error_code error;
    // The system would read a name only as far as a NUL.
    const bool has_nul = path.native().find('\0') != std::string::npos;
    require(!has_nul && is_regular_file(path, error), "there is no such file");
    require(file_size(path, error) <= kLargestFile, "it is larger than the limit of 2 GiB");
    require(path.extension() != ".jsonl" && path.extension() != ".ndjson",
            "it is a table in JSON Lines. Join its decisions to the data, and name that column");
    std::string bytes = read_file(path, "it");
    kind = is_ubjson(bytes)              ? "an XGBoost model"
           : is_lightgbm(text_in(bytes)) ? "a LightGBM model"
                                         : "a JSON model";
    return load_model(std::move(bytes), {});
  } catch (const InputError& error) {
    const std::string& cause = error.message();
    refuse("Cannot read ", quote(path.string()), " as ", kind, ": ", cause,
           cause.ends_with('.') ? "" : ".");
  }
}

std::set<std::size_t> Features::native_categorical() const {
  std::set<std::size_t> positions;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (batch.is_pandas_category(columns[at])) positions.insert(at);
  }
  return positions;
}

Words split(std::string_view text, std::string_view between) {
  Words words;
  for (std::size_t end = 0; (end = text.find(between)) < text.size();) {
    words.push_back(text.substr(0, end));
    text.remove_prefix(end + between.size());
  }
  words.push_back(text);
  return words;
}

bool is_ubjson(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == '{' && std::string_view("LiUIl").find(bytes[1]) < 5;
}

std::string_view text_in(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return bytes.substr(std::min(bytes.size(), bytes.find_first_not_of(" \t\n\r\v\f")));
}

Tree tree_of(std::initializer_list<std::span<const double>> columns, std::vector<CategorySet> sets,
             SplitTest comparison) {
  const std::size_t nodes = columns.begin()->size();
  std::vector<FeatureColumn> views;
  for (const std::span<const double> column : columns) {
    if (column.size() != nodes) {
      throw Malformed(say("Arrays differ in length: ", nodes, " and ", column.size(), "."));
    }
    views.push_back({column.data()});
  }
  const TreeColumns tree{{nodes, std::move(views)}, std::move(sets)};
  return std::move(trees_from({&tree, 1}, comparison, 1).front());
}

void translate(Imported& imported, const std::function<void()>& make) {
  try {
    make();
  } catch (const Untranslatable& reason) {
    imported.untranslatable = reason.what();
  } catch (const Malformed& error) {
    imported.untranslatable = say("the importer does not know its layout (", error.message(), ")");
  }
}

Link link_of(std::string_view objective, std::string_view plain, std::string_view exponential) {
  const std::string word = say(' ', objective, ' ');
  if (plain.find(word) < plain.size()) return Link::identity;
  if (exponential.find(word) < exponential.size()) return Link::exp;
  throw Untranslatable("the importer does not know its objective, " + printable(objective));
}

std::vector<Model> dealt(std::vector<Tree> trees, std::span<const double> output_of,
                         std::size_t outputs, std::size_t features, bool averaged) {
  if (outputs == 0 || outputs > trees.size() || output_of.size() < trees.size() ||
      !all_within(output_of, double(outputs))) {
    throw Malformed("its trees do not fit its outputs");
  }
  std::vector<Ensemble> all(outputs, {.features = features, .averaged = averaged});
  for (std::size_t at = 0; at < trees.size(); ++at) {
    all[static_cast<std::size_t>(output_of[at])].trees.push_back(std::move(trees[at]));
  }
  std::vector<Model> models;
  models.reserve(outputs);
  for (Ensemble& each : all) models.emplace_back(std::move(each), Scale::margin);
  return models;
}

std::vector<Json> numbered_classes(std::size_t count) {
  std::vector<Json> classes(count);
  for (std::size_t at = 0; at < count; ++at) classes[at] = at;
  return classes;
}

}  // namespace stillfair
