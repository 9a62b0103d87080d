#pragma once

#include "counts/group_reader.hpp"
#include "counts/reducer.hpp"

namespace stillfair {

// Counts a scan's rows under other groups as well, so that they are read and decided once.
class Regrouping : public Observer {
 public:
  // Its recipe is this, and then its packed spec.
  static constexpr std::string_view kRecipe = "regrouping";

  // `inputs` differ from the scan's only in their groups, whose columns the scan must read.
  explicit Regrouping(Inputs inputs);
  Regrouping(const Regrouping&) = delete;
  Regrouping& operator=(const Regrouping&) = delete;

  void see(const ReadRows& read) override;
  void finish() override;
  std::string recipe() const override;
  std::string state() const override;
  void absorb(std::string_view state) override;

  // What the scan would have found with these groups.
  Scanned applied_to(Scanned scanned) const;

 private:
  Inputs inputs_;
  GroupReader groups_;
  Scanned own_;
  std::unique_ptr<Reducer> reducer_;
};

}  // namespace stillfair
