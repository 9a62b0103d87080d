#include <algorithm>

#include "stats/bounds/bound.hpp"
#include "stats/confusion.hpp"
#include "stats/rates.hpp"

namespace stillfair {
namespace {

// Given the truths, its two rates rest on different rows, so each is a term of the contrast.
class BalancedAccuracy final : public Estimator {
 public:
  BalancedAccuracy(const Tally& tally, std::optional<std::size_t> update)
      : tally_(tally), update_(update) {}

  Figure figure(const Loading& loading) const override {
    Figure sum;
    for (const Term& half : halves(loading)) {
      sum = {sum.estimate + half.mean(), sum.lowest + half.lowest(), sum.highest + half.highest(),
             sum.has_unknowns || half.has_unknowns(), sum.is_guess || half.is_guess()};
    }
    return sum;
  }

  // Each rate gives an open row the truth that suits it, which is at least what any one truth
  // gives.
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    std::vector<Term> all;
    std::vector<Term> of_negatives;
    for (const Loading& loading : loadings) {
      const auto [positives, negatives] = halves(loading);
      all.push_back(positives);
      of_negatives.push_back(negatives);
    }
    // The two then share rows. Betting's proof does not allow that, and imputed truths err
    // together.
    if (std::ranges::any_of(all, &Term::has_unknowns) &&
        (bound.method() == Method::betting || bound.missing_truth() == MissingTruth::random)) {
      return bound.upper(all, error / 2) + bound.upper(of_negatives, error / 2);
    }
    all.insert(all.end(), of_negatives.begin(), of_negatives.end());
    return bound.upper(all, error);
  }

 private:
  std::array<Term, 2> halves(const Loading& loading) const {
    static const Property positives = properties_named("true_positive_rate").front();
    static const Property negatives = properties_named("true_negative_rate").front();
    const auto half = [&](const Property& rate) {
      Transitions sum;
      for (const std::size_t group : loading.groups) {
        sum += transitions_of(tally_, rate, group, update_);
      }
      return sum.term(loading.before / 2, loading.after / 2);
    };
    return {half(positives), half(negatives)};
  }

  const Tally& tally_;
  std::optional<std::size_t> update_;
};

}  // namespace

std::shared_ptr<const Estimator> balanced_accuracy_estimator(const Tally& tally, const Property&,
                                                             std::optional<std::size_t> update) {
  return std::make_shared<BalancedAccuracy>(tally, update);
}

}  // namespace stillfair
