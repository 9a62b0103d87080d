#include "counts/regrouping.hpp"

#include "base/packed.hpp"

namespace stillfair {

Regrouping::Regrouping(Inputs inputs)
    : inputs_(std::move(inputs)), groups_(inputs_), own_(Scanned::none(inputs_)) {
  // The first test looks for repeated ids.
  inputs_.spec.id.reset();
  reducer_ = reducer_for(inputs_);
}

void Regrouping::see(const ReadRows& read) {
  Rows rows = read.rows;
  rows.group = groups_.read(*read.batch, own_);
  rows.groups = own_.spelled.size();
  reducer_->add(*read.batch, rows, own_.tally);
  if (rows.dropped == nullptr) return;
  const std::optional<Bits> empty = read.batch->empty_rows();
  note_thinned(empty ? *rows.dropped & ~*empty : *rows.dropped, rows.group, own_);
}

void Regrouping::finish() { reducer_->finish(own_.tally); }

std::string Regrouping::recipe() const { return std::string(kRecipe) + packed(inputs_.spec); }

std::string Regrouping::state() const { return packed(own_); }

void Regrouping::absorb(std::string_view state) { own_.absorb(unpack<Scanned>(state)); }

Scanned Regrouping::applied_to(Scanned scanned) const {
  scanned.tally = own_.tally;
  scanned.spelled = own_.spelled;
  scanned.binned = own_.binned;
  scanned.thinned = own_.thinned;
  return scanned;
}

}  // namespace stillfair
