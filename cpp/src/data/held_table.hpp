#pragma once

#include "data/table.hpp"

namespace stillfair {

// Gives again some batches that were kept. They must outlive it.
class HeldTable final : public Table {
 public:
  explicit HeldTable(const Batches& batches) : batches_(batches) {}

  std::shared_ptr<const Batch> next() override {
    return read_ < batches_.size() ? batches_[read_++] : nullptr;
  }
  void restart() override { read_ = 0; }

 private:
  const Batches& batches_;
  std::size_t read_ = 0;
};

}  // namespace stillfair
