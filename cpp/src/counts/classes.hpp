#pragma once

#include "counts/parts.hpp"

// Labels that are more than yes and no.

namespace stillfair {

// Stands for a label's key on every machine. No and yes are 0 and 1.
double label_number(const std::string& key);
// Gives `scores` to decisions between two labels, unless they have their labels' numbers already.
void number_labels(Decided& decided, double negative = 0, double positive = 1);
// The rows whose number is 0, 1 or missing.
Bits plainly_labelled(const Numbers& labels);

// Sets the bits so that a decision differs from the truth just where its label does, and, with no
// truth, from the audited decision just where its label does. Yes and no stay as they are. Says
// whether it gave each its labels' numbers, which only classes need of yes and no. `truth` may be
// null.
bool compare_labels(std::span<Decided> decided, Decided* truth, LabelUse use);

// Whether `classes` asks for every class that the rows hold.
bool takes_every_class(const Spec& spec);

// Each class against the rest.
class ClassCounts : public Summary {
 public:
  static constexpr std::string_view kKind = "classes";
  static constexpr std::size_t kMaxClasses = 100;

  // As in Parts.
  Tally relabelled;
  // A class that no row has had yet. A new one starts as a copy.
  Tally unseen;
  std::map<double, Tally> by_number;

  // The rows' outputs are their labels' numbers.
  void add(const Rows& rows, const Spec& spec, unsigned threads);
  // Of the same rows, once all are added.
  void gather(KeptClusters& clusters, unsigned threads);

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;

 private:
  void take_shape(std::size_t updates, bool weighted);
  void admit(double number, std::size_t groups);
};

// Applies the rules on labels that need every row, and gives the counts their parts.
void add_classes(Counts& counts, const Scanned& scanned, const Inputs& inputs);

// Says so if `positive` lumps labels whose mix-ups a shown metric would then count as right.
Texts lumping_notes(const Scanned& scanned, const Inputs& inputs);

}  // namespace stillfair
