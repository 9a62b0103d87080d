#include "tasks/scan_part.hpp"

#include "base/packed.hpp"
#include "counts/kept_scores.hpp"
#include "counts/regrouping.hpp"
#include "counts/row_hash.hpp"
#include "records/likeness.hpp"
#include "records/room.hpp"
#include "stats/reading.hpp"

namespace stillfair {
namespace {

std::unique_ptr<Observer> observer_for(std::string_view recipe, const Inputs& inputs) {
  if (recipe == "row hash") return std::make_unique<RowHash>(inputs);
  if (recipe == KeptScores::kRecipe) return std::make_unique<KeptScores>();
  if (recipe == RecordRoom::kRecipe) return std::make_unique<RecordRoom>(inputs, std::nullopt);
  if (recipe == RowOrder::kRecipe) {
    return std::make_unique<RowOrder>(inputs.decisions.sources.size() - 1);
  }
  if (recipe.starts_with(Regrouping::kRecipe)) {
    recipe.remove_prefix(Regrouping::kRecipe.size());
    Inputs test = inputs;
    test.spec = unpack<Spec>(recipe);
    return std::make_unique<Regrouping>(with_measures(std::move(test)));
  }
  refuse("There is no observer ", quote(recipe), ". Use one stillfair on every machine.");
}

}  // namespace

std::string scan_part(Table& table, const Inputs& inputs, const Texts& recipes) {
  std::vector<std::unique_ptr<Observer>> owned;
  Observers observers;
  for (const std::string& recipe : recipes) {
    observers.push_back(owned.emplace_back(observer_for(recipe, inputs)).get());
  }
  const Scanned scanned = scan(table, inputs, observers);
  Texts states;
  for (const Observer* observer : observers) states.push_back(observer->state());
  return packed(scanned, states);
}

}  // namespace stillfair
