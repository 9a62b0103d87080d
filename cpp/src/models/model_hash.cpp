// Hashes that tell one model from another.

#include <algorithm>
#include <array>
#include <charconv>

#include "data/names.hpp"
#include "data/sha256.hpp"
#include "models/model_source.hpp"

namespace stillfair {
namespace {

// Stored hashes fix the text of the parameters: JSON with no space, in UTF-8, with numbers in their
// fewest digits, and an exponent only below 1e-5 and from 1e16.
void write_number(double number, std::string& text) {
  const double size = std::abs(number);
  const bool is_fixed = size == 0 || (size >= 1e-5 && size < 1e16);
  std::array<char, 48> buffer{};
  const std::string_view digits(
      buffer.data(),
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), number,
                    is_fixed ? std::chars_format::fixed : std::chars_format::scientific)
          .ptr);
  if (is_fixed) {
    text.append(digits).append(digits.find('.') == std::string_view::npos ? ".0" : "");
    return;
  }
  const std::size_t exponent = digits.find('e') + 1;
  text.append(digits.substr(0, exponent)).append(digits[exponent] == '-' ? "-" : "");
  text.append(digits.substr(digits.find_first_not_of("+-0", exponent)));
}

void write_text(const std::string& letters, std::string& text) {
  text += '"';
  for (const char letter : letters) {
    if (std::uint8_t(letter) >= ' ' && letter != '"' && letter != '\\') {
      text += letter;
    } else {
      const std::string escaped = Json(std::string(1, letter)).dump();
      text.append(escaped, 1, escaped.size() - 2);
    }
  }
  text += '"';
}

void write(const Json& json, std::string& text) {
  if (json.kind() == Json::Kind::real) {
    write_number(json.number(), text);
  } else if (json.kind() == Json::Kind::text) {
    write_text(json.text(), text);
  } else if (json.kind() == Json::Kind::array) {
    text += '[';
    for (const Json& item : json.array()) {
      if (&item != json.array().data()) text += ',';
      write(item, text);
    }
    text += ']';
  } else if (json.kind() == Json::Kind::object) {
    text += '{';
    for (const Json::Member& member : json.object()) {
      if (&member != json.object().data()) text += ',';
      write_text(member.key, text);
      write(member.value, text += ':');
    }
    text += '}';
  } else {
    text += json.dump();
  }
}

Texts keys_of(Texts texts, std::string (*key)(std::string_view)) {
  std::ranges::transform(texts, texts.begin(), key);
  return texts;
}

// A pickle's bytes vary from run to run, but the imported weights and splits do not.
Hash parameters_hash(const ModelSource& source) {
  if (!source.translation) return {};
  Json::Array categories;
  for (const KnownLabels& known : source.categories()) {
    categories.emplace_back(keys_of(known.spellings, label_key));
  }
  Json parameters;
  parameters.push_back(form_json(source.translation->model));
  // Maths libraries differ in the last digits of a threshold's log odds.
  parameters.push_back(general(source.translation->model.cut(), 12));
  parameters.push_back(keys_of(*source.columns, name_key));
  parameters.push_back(source.positive);
  parameters.push_back(std::move(categories));
  std::string text;
  write(parameters, text);
  return sha256(text);
}

}  // namespace

std::vector<Hash> model_hashes(std::span<const DecisionSource> sources) {
  std::vector<Hash> hashes(sources.size());
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const ModelSource* model = sources[at].model.get();
    if (model != nullptr && model->given.file) {
      hashes[at] = sha256(model->given.file->bytes);
    } else if (model != nullptr && model->live && model->live->files_sha256) {
      hashes[at] = model->live->files_sha256;
    } else if (model != nullptr && at == 0) {
      hashes[at] = parameters_hash(*model);
    }
  }
  return hashes;
}

FittedHashes fitted_hashes(const DecisionSource& source) {
  if (!source.model) return {};
  const ModelSource& model = *source.model;
  return {model.is_pipeline() ? Hash() : parameters_hash(model),
          model.live ? model.live->state_hash(keys_of(*model.columns, name_key)) : Hash()};
}

Json named_hashes(const std::string& rows, const Texts& names, std::span<const Hash> models) {
  Json hashes = Json::Object{{"rows", rows}};
  for (std::size_t at = 0; at < models.size(); ++at) {
    if (models[at]) hashes.set("model " + names.at(at), models[at]);
  }
  return hashes;
}

}  // namespace stillfair
