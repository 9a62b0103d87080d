#pragma once

#include <stillfair/request.hpp>

#include "counts/decisions.hpp"

// From a request's sources to their decisions, whatever form each was given in.

namespace stillfair {

struct Imported;
struct ModelTerms;
class LiveModel;

// What a host adds: the models that only it can run.
class HostModels {
 public:
  virtual ~HostModels() = default;

  // Of a Source's object.
  virtual std::shared_ptr<LiveModel> model_of(const std::shared_ptr<const void>& object) = 0;
  // Of a file in another library's format. Null if the host lacks that library, and we can do
  // without it.
  virtual std::shared_ptr<LiveModel> open(const std::filesystem::path& path,
                                          const std::shared_ptr<const Imported>& file) = 0;
};

struct ModelOptions {
  // A monitor's, which seeds a random model together with the spec's seed.
  std::string batch_id;
  // Whether each call of a model counts against a budget.
  bool queried = false;
  // Whether the rows are those of a stored record, which is recomputed and not judged anew.
  bool verifying = false;
  // Whether a verdict rests on the decisions, so that training rows will not do.
  bool judged = true;
  // A command gives the most that it can take, and its tests narrow that to what they ask for.
  LabelUse labels = LabelUse::yes_or_no;

  STILLFAIR_FIELDS(batch_id, queried, verifying, judged, labels)
};

// The request's decision and updates, under its spec's thresholds, positive, features, categorical,
// missing, seed and radius. Each model file is read here, once.
Decisions decisions_of(const Request& request, const ModelOptions& options = {});

// A score that names no class would be cut alike whatever `positive` is. Beside labels or a
// classifier, the option is for those.
void require_use_of_positive(const Decisions& decisions, const ModelTerms& terms);

// Decisions on their way to a machine that may not have the model files.
struct SentDecisions {
  std::string packed;
  // For the host to carry.
  std::vector<std::shared_ptr<const void>> objects;
  std::shared_ptr<HostModels> host;
};
SentDecisions sent(const Decisions& decisions);
Decisions received(const SentDecisions& sent);

// Whether it is a model that answers in labels or scores but does not list its classes, as a
// function does not. Its outputs are then read as a column would be.
bool has_free_outputs(const DecisionSource& source);
// Those outputs, as they are: an array with an item for each row.
Json free_outputs(const DecisionSource& source, const Batch& batch);

// Refuses training rows and lost codes, which a model's few queried rows would not show.
void screen(const DecisionSource& source, const Batches& batches);

using Hash = std::optional<std::string>;

// Of each model file, and of the audited model's parameters if it is a live object.
std::vector<Hash> model_hashes(std::span<const DecisionSource> sources);

struct FittedHashes {
  // Of the imported parameters, if those are the whole model.
  Hash parameters;
  // Of all that a live object holds, if a host can tell.
  Hash state;
};
FittedHashes fitted_hashes(const DecisionSource& source);

// As a report lists them: "rows", then "model NAME" for each that has one.
Json named_hashes(const std::string& rows, const Texts& names, std::span<const Hash> models);

}  // namespace stillfair
