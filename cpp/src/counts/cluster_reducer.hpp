#pragma once

#include "counts/reducer.hpp"

namespace stillfair {

// Numbers each row's cluster. The reducers of one scan can share it, and it reads a batch once.
class ClusterNumbers;
std::shared_ptr<ClusterNumbers> cluster_numbers(const Inputs& inputs);
std::span<const std::uint32_t> of_last_batch(const ClusterNumbers& numbers);

// Has `each_row` count the rows, and leaves the tally a summary of their clusters.
std::unique_ptr<Reducer> by_cluster(std::unique_ptr<Reducer> each_row, const Inputs& inputs,
                                    std::shared_ptr<ClusterNumbers> numbers);

}  // namespace stillfair
