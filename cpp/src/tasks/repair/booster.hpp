#pragma once

#include "tasks/repair/mendable.hpp"

namespace stillfair {

// An XGBoost or LightGBM model, whose own file takes the trees. Null for any other.
std::unique_ptr<Mendable> mendable_booster(const std::shared_ptr<const ModelSource>& source,
                                           const std::optional<Path>& saved_as);

}  // namespace stillfair
