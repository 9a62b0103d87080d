#pragma once

#include <stillfair/request.hpp>

#include "tasks/repair/mendable.hpp"

// The repair command: a model with a few more trees, chosen on some rows and confirmed on others.

namespace stillfair {

// Each is the option of its name.
struct RepairOptions {
  std::optional<std::string> prefer;
  std::optional<double> max_accuracy_loss;
  std::optional<std::filesystem::path> save_model;
  std::optional<double> train_share;

  STILLFAIR_FIELDS(prefer, max_accuracy_loss, save_model, train_share)
};

struct Repaired {
  Result result;
  // Empty unless it was confirmed: a booster's own file, or else the host's object.
  std::string file;
  std::shared_ptr<const void> object;
};

// For a live model that is no booster. Null if the host cannot add trees to it.
using HostMendable =
    std::function<std::unique_ptr<Mendable>(const std::shared_ptr<const ModelSource>&)>;

Repaired repair(Request request, const RepairOptions& options, const HostMendable& hosted = {});

}  // namespace stillfair
