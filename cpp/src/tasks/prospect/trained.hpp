#pragma once

#include "tasks/prospect/families.hpp"
#include "tasks/prospect/oracle.hpp"

namespace stillfair {

// Logistic regression, networks, forests or boosted trees, trained here. A member is a Model.
class Trained final : public ModelFamily {
 public:
  Trained(Family kind, const Sample& training, const Sample& judging, std::uint64_t seed,
          unsigned threads);

  static std::vector<Member> as_members(const std::vector<Model>& models);
  static const Model& model_of(const Member& member);
  // How every member reads a table's columns.
  const std::vector<Input>& inputs() const { return inputs_; }

  std::vector<Member> members(std::size_t first, std::size_t count) const override;
  std::vector<Bits> decide(std::span<const Member> members) const override;
  Json settings_of(std::size_t index) const override;

  // The EPO oracle on the training rows.
  Model closest(const Policy& policy) const;
  // Hands over models of the truth under a rising penalty, along two paths. The first has the
  // settings of draw `like`. The second leans towards the black box, which may know more than these
  // rows teach, and a model near it takes fewer rows to confirm.
  void penalised(const Policy& policy, Steering::Aim aim, std::size_t like,
                 const TakeModels& take) const;

 private:
  std::optional<Movable> movable_in(const Sample& sample) const;
  Lesson lesson(const Bits& labels, std::span<const double> weights,
                const AuditedRows& audited) const;
  Settings drawn_settings(std::size_t index) const;

  Sample training_;
  Sample judging_;
  std::uint64_t seed_;
  unsigned threads_;
  std::vector<Input> inputs_;
  FeatureRows taught_on_;
  FeatureRows judged_on_;
  TrainingSet set_;
  Taught taught_;
};

}  // namespace stillfair
