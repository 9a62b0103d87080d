#pragma once

#include "models/decide.hpp"
#include "models/model_outputs.hpp"

namespace stillfair {

// Translated models that read the same features, and so are scored together.
class ModelGroup {
 public:
  // `places` are theirs among the sources, and the first batch is `first`. A pipeline is alone in
  // its group, and has no `inputs`.
  ModelGroup(const Decisions& decisions, std::span<const std::size_t> places,
             std::vector<Input> inputs, const Batch& first);

  // A model whose translation will not do gets the reason in `seen`, and from then on no decisions.
  void decide(const Batch& batch, std::span<Decided> decided, std::span<Seen> seen);

 private:
  struct Member {
    std::size_t place;
    const ModelSource* source;
    const Translation* translation;
    bool is_uncompared = false;
    // If its scores are wanted.
    std::optional<ModelOutputs> outputs;
  };

  void choose_compared();
  std::vector<Decided> decide_part(const Batch& batch, std::span<Seen> seen);
  void require_accepted(const Batch& batch, const FeatureRows& rows, bool only_trees) const;
  static bool settle(const Member& member, const Batch& batch, const FeatureRows& rows,
                     std::vector<std::size_t> picked, Bits& positive);

  std::vector<Member> members_;
  std::vector<Input> inputs_;
  std::optional<Decider> decider_;
};

// Encoding may widen the rows, so it takes a bounded number at a time.
std::size_t rows_to_encode(std::size_t features);

// One after another.
Bits joined(std::span<const Bits> parts);
Decided joined(std::vector<Decided> parts);

}  // namespace stillfair
