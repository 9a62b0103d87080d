#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace stillfair {

// What a tally keeps of its rows besides the counts of yes and no. Like those it adds exactly, so
// order, batches, threads and machines cannot change it. Each kind has a constant `kKind`, and is
// listed in summary.cpp.
class Summary {
 public:
  virtual ~Summary() = default;

  // Adds group g of `other`, which is of this kind, to group group_of[g], or to none if that is
  // negative. A new one takes its shape from the first that it absorbs.
  virtual void absorb(const Summary& other, std::span<const std::int64_t> group_of) = 0;
  virtual void pack_into(std::string& out) const = 0;
  virtual void unpack_from(std::string_view& bytes) = 0;
};

// At most one of each kind. Copies share a summary until one of them changes it.
class Summaries {
 public:
  bool empty() const { return by_kind_.empty(); }

  // Null if there is none.
  template <typename Kind>
  const Kind* find() const {
    const auto found = by_kind_.find(Kind::kKind);
    return found == by_kind_.end() ? nullptr : static_cast<const Kind*>(found->second.get());
  }
  // A new one if there is none.
  template <typename Kind>
  Kind& edit() {
    return static_cast<Kind&>(edit(Kind::kKind));
  }

  void absorb(const Summaries& other, std::span<const std::int64_t> group_of);
  void pack_into(std::string& out) const;
  void unpack_from(std::string_view& bytes);

 private:
  Summary& edit(std::string_view kind);

  std::map<std::string, std::shared_ptr<Summary>, std::less<>> by_kind_;
};

}  // namespace stillfair
