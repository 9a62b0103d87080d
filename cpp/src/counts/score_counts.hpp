#pragma once

#include <functional>
#include <mutex>

#include "counts/key_counts.hpp"

namespace stillfair {

// Each group's rows by truth and score, under each model. For each update, also by both scores.
class ScoreCounts : public Summary {
 public:
  static constexpr std::string_view kKind = "scores";
  using ByTruth = std::array<KeyCounts, 3>;

  ScoreCounts() = default;
  ScoreCounts(const ScoreCounts& other)
      : Summary(other), models_(other.models_), lines_(other.lines_) {}
  ScoreCounts& operator=(const ScoreCounts&) = delete;

  void add(const Rows& rows, unsigned threads);

  // Of these groups together. Model 0 is the audited one.
  ByTruth scores(std::span<const std::size_t> groups, std::size_t model) const;
  ByTruth pairs(std::span<const std::size_t> groups, std::size_t update) const;

  // What `make` gave for this model when first asked, unless rows were added since.
  std::shared_ptr<void> kept(std::size_t model,
                             const std::function<std::shared_ptr<void>()>& make) const;

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;

 private:
  std::size_t lines_per_group() const { return 2 * models_ - 1; }
  void make_room(std::size_t groups, std::size_t models);
  void require_room() const;

  std::size_t models_ = 1;
  // By group, and then each model's line and each update's pairs.
  std::vector<ByTruth> lines_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::shared_ptr<void>> kept_;
};

}  // namespace stillfair
