#include "models/features_read.hpp"

#include <algorithm>

#include "data/names.hpp"
#include "models/model_source.hpp"

namespace stillfair {

std::string feature_key(std::string_view name) {
  std::string key = name_key(name);
  std::ranges::replace(key, ' ', '_');
  return key;
}

Texts features_read(std::span<const DecisionSource> sources) {
  Texts names;
  std::set<std::string> keys;
  for (const DecisionSource& source : sources) {
    if (!source.model) continue;
    for (std::size_t at = 0; at < source.columns->size(); ++at) {
      if (source.model->drops(at)) continue;
      const ColumnName& column = (*source.columns)[at];
      if (keys.insert(feature_key(column.name)).second) names.push_back(column.name);
    }
  }
  return names;
}

Texts new_features(const DecisionSource& audited, const DecisionSource& update) {
  if (!audited.model) return {};
  const bool drops_any = audited.model->live && !audited.model->live->dropped.empty();
  if (audited.columns == update.columns && !drops_any) return {};
  const Texts both = features_read(std::array{audited, update});
  return {both.begin() + std::ssize(features_read({&audited, 1})), both.end()};
}

}  // namespace stillfair
