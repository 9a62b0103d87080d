#pragma once

#include <functional>

#include "counts/scanner.hpp"

namespace stillfair {

// Keeps rows with their outputs and clusters. Once the classes or cut-offs are known, the clusters
// are gathered for one after another.
class KeptClusters {
 public:
  using Decide = std::function<Decided(const Numbers& outputs)>;

  void add(const Rows& rows, std::span<const std::uint32_t> cluster);
  // Gives the tally its summary of the clusters, with each output and any true one decided so.
  void gather(Tally& tally, const Decide& decide, unsigned threads);

 private:
  struct Kept {
    std::vector<Code> group;
    std::size_t groups = 0;
    std::vector<std::uint32_t> cluster;
    std::vector<Numbers> outputs;
    std::optional<Decided> truth;
    std::optional<Bits> dropped;
    std::vector<double> count;
    std::vector<double> weight;
  };

  std::vector<Kept> batches_;
  std::size_t outputs_ = 0;
  std::size_t pieces_ = 0;
};

}  // namespace stillfair
