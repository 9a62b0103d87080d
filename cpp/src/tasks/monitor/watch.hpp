#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "counts/histograms.hpp"
#include "stats/policy.hpp"
#include "stats/rates.hpp"
#include "tasks/monitor/sequences.hpp"

namespace stillfair {

// One property in one stratum: the gaps between its members, over windows of batches. A property
// without groups has one member.
class Watch {
 public:
  // `range` is that of a mean's numbers.
  Watch(const Property& property, const Policy& policy, const Span& range);

  // The values that the property can take.
  const Span& reach() const { return reach_; }

  // Takes the members' rates before from an audit, instead of from each batch. `error` is for
  // each ordered pair.
  void fix_before(std::span<const Transitions> audited, const Bound& bound, double error);

  // As PairSequences::add. With fixed rates before, only the rates after are read.
  void add(std::size_t number, std::span<const Transitions> members, double error);

  // Whether unknown values leave any estimate a guess, in the window that opened at `start`.
  bool is_guess(std::size_t start) const { return last_guess_ >= start; }

  class Window;

 private:
  std::vector<Term> terms_of(std::span<const Transitions> members, Of of) const;
  // Whether rates themselves are followed, as their gaps to a constant 0 that comes first.
  bool has_zero() const { return !between_groups_ || reads_ratios_; }
  // With that 0, K members make up to three times the pairs that the error was divided among.
  double share_with_zero() const { return between_groups_ && has_zero() ? 1.0 / 3 : 1; }
  bool is_fixed() const { return !audited_.empty(); }
  bool follows_rows() const { return paired_ && !is_fixed(); }
  bool follows_rates() const {
    return !follows_rows() || (between_groups_ && (rule_ != Rule::same_gaps || reads_ratios_));
  }

  Span reach_;
  Rule rule_;
  bool paired_;
  bool between_groups_;
  bool reads_ratios_;
  // Whether a rate's own shift is read too, and not only the shift of a gap.
  bool on_ratio_scale_;
  PairSequences shifts_;
  PairSequences before_;
  PairSequences after_;
  std::vector<double> audited_;
  std::vector<double> audited_lower_;  // by ordered pair
  std::size_t last_guess_ = 0;
};

// The evidence of the batches from `start` on, about some members. Its bounds all hold together, so
// none reads the error that it is given. It refers to the watch and to the members.
class Watch::Window final : public Evidence {
 public:
  Window(const Watch& watch, std::size_t start, std::span<const std::size_t> members,
         std::size_t reference)
      : watch_(watch), start_(start), members_(members), reference_(reference) {}

  std::size_t groups() const override { return members_.size(); }
  std::size_t reference() const override { return reference_; }
  double gap(Of of, Side side, std::size_t g, std::size_t h, double error) const override;
  Found largest_shift(Side side, double error) const override;
  Found growth(Side side, double error, std::optional<double> enough) const override;
  double ratio(Of of, Side side, std::size_t g, std::size_t h, double error) const override;
  double ratio_shift(Side side, std::size_t g, std::size_t h, double error) const override;

 private:
  // Between places in the sequences.
  double read(Of of, Side side, std::size_t g, std::size_t h) const;
  std::size_t place_of(std::size_t group) const { return members_[group] + watch_.has_zero(); }
  Found widest(Of of, Side side) const;
  Found least_growth(bool reversed) const;

  const Watch& watch_;
  std::size_t start_;
  std::span<const std::size_t> members_;
  std::size_t reference_;
};

}  // namespace stillfair
