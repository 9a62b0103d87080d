#include "tasks/queries/answers.hpp"

#include <algorithm>
#include <cmath>

#include "base/python_text.hpp"
#include "counts/label_rules.hpp"
#include "data/column_batch.hpp"
#include "data/encoder.hpp"
#include "data/names.hpp"
#include "records/storage.hpp"

namespace stillfair {
namespace {

using Kind = Json::Kind;

constexpr std::size_t kLongestAnswer = 1000;
constexpr std::string_view kErrorFields[] = {"error", "errors", "error_code", "exception"};

bool is_number(const Json& value) {
  return value.kind() == Kind::boolean || value.kind() == Kind::whole || value.kind() == Kind::real;
}

// As a label beside its score is not. A server may round them.
bool are_two_chances(const Json::Array& values) {
  double sum = 0;
  for (const Json& value : values) {
    if (!is_number(value)) return false;
    const double chance = value.kind() == Kind::boolean ? value.boolean() : value.number();
    if (chance < 0 || chance > 1) return false;
    sum += chance;
  }
  return values.size() == 2 && std::abs(sum - 1) <= 0.011;
}

bool is_answer(const Json& value) {
  if (value.kind() != Kind::text) return is_number(value);
  const std::string_view text = trimmed(value.text());
  return !text.empty() && text[0] != kForeign && first_letters(text, kLongestAnswer) == text;
}

}  // namespace

std::string python_form(const Json& value, bool only_ascii) {
  Texts parts;
  switch (value.kind()) {
    case Kind::null:
      return "None";
    case Kind::text:
      return value.text().starts_with(kForeign) && !only_ascii
                 ? printable(value.text().substr(1))
                 : python_text(value.text(), only_ascii);
    case Kind::array:
      for (const Json& item : value.array()) parts.push_back(python_form(item, only_ascii));
      return '[' + joined(parts, ", ") + ']';
    case Kind::object:
      for (const auto& [key, item] : value.object()) {
        parts.push_back(python_text(key, only_ascii) + ": " + python_form(item, only_ascii));
      }
      return '{' + joined(parts, ", ") + '}';
    default:
      return text_of(value);
  }
}

AnswerReader::AnswerReader(std::string name, Spec spec, std::optional<std::string> decimal)
    : name_(std::move(name)), spec_(std::move(spec)), decimal_(std::move(decimal)) {
  require(spec_.positive.empty() || !spec_.threshold,
          "Give `positive` for labels or `threshold` for scores, not both.");
}

Json::Array AnswerReader::answers_in(Json::Array outputs, const RowList& rows) {
  require(outputs.size() == rows.size(), "The model ", quote(name_), " gave ",
          with_commas(outputs.size()), " answers for ", with_commas(rows.size()), " rows.");
  const bool all_are_records =
      std::ranges::count(outputs, Kind::object, &Json::kind) == std::ssize(outputs);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    outputs[at] = unwrapped(std::move(outputs[at]), all_are_records);
    if (is_answer(outputs[at])) continue;
    refuse("The model ", quote(name_), " answered ", first_letters(python_form(outputs[at]), 80),
           " for row ", with_commas(rows[at] + 1),
           ". It must give one label or one finite score for each row.");
  }
  return outputs;
}

// A frame of one column gives records, and predict_proba a pair for each row. A record that is
// unlike the others, such as a row's error, is left as it is, which is no answer.
Json AnswerReader::unwrapped(Json output, bool all_are_records) {
  if (all_are_records && output.object().size() == 1) {
    auto& [field, value] = output.object().front();
    if (field_ ? field_ == field : std::ranges::count(kErrorFields, name_key(field)) == 0) {
      field_ = field;
      output = std::move(value);
    }
  }
  if (output.kind() != Kind::array) return output;
  const Json::Array& items = output.array();
  return items.size() == 1 || (spec_.threshold && are_two_chances(items)) ? items.back() : output;
}

void AnswerReader::require_sense(const Json::Array& answers) {
  if (takes_any_) return;
  paid_.absorb(seen_in(answers));
  require_no_typo(name_, paid_, spec_.positive);
}

bool AnswerReader::can_read(const Json::Array& answers) const {
  try {
    if (!takes_any_) seen_in(answers);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

Texts AnswerReader::notes() const {
  return spec_.threshold ? score_notes(name_, used_, *spec_.threshold, "threshold")
                         : label_notes(name_, used_, spec_.positive, "positive");
}

Seen AnswerReader::seen_in(const Json::Array& answers) const {
  Seen seen;
  LabelReader labels = new_labels();
  read(answers, labels, seen);
  return seen;
}

Bits AnswerReader::read(const Json::Array& answers, LabelReader& labels, Seen& seen) const {
  Texts texts(answers.size());
  std::ranges::transform(answers, texts.begin(), [](const Json& answer) {
    return text_of(answer.kind() == Kind::boolean ? Json(int{answer.boolean()}) : answer);
  });
  // A program's own numbers have decimal points, whatever the pool's have.
  const bool has_commas =
      std::ranges::any_of(texts, [](auto& text) { return text.find(',') < text.size(); });
  const ColumnBatch batch(Column::of(texts),
                          std::make_shared<TableState>(spec_.missing.value_or(Texts()),
                                                       has_commas ? decimal_ : "point", 0));
  Decided decided = spec_.threshold ? read_scores(batch, name_, *spec_.threshold, seen)
                                    : labels.read(batch, seen);
  if (decided.missing && decided.missing->count() > 0) {
    refuse("The model ", quote(name_), " answered ", quote(texts[decided.missing->first()]),
           ", which is no decision.");
  }
  return std::move(decided.positive);
}

}  // namespace stillfair
