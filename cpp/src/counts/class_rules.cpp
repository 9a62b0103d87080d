// The rules for many labels that need every row.

#include <algorithm>

#include "counts/classes.hpp"
#include "data/names.hpp"

namespace stillfair {
namespace {

// Our own model files list no labels, and give yes or no.
Seen with_labels(const Seen& seen) {
  if (!seen.labels.empty()) return {.labels = seen.labels};
  return {.labels = {{"0", "0"}, {"1", "1"}}};
}

bool has_only_yes_and_no(const Seen& seen) {
  return std::ranges::all_of(seen.labels, [](const auto& label) { return is_binary(label.first); });
}

// The labels of `own` that neither of the others has.
Texts labels_beyond(const Seen& own, const Seen& one, const Seen& other = {}) {
  Seen beyond;
  for (const auto& label : own.labels) {
    if (one.labels.contains(label.first) || other.labels.contains(label.first)) continue;
    beyond.labels.insert(label);
  }
  return beyond.spellings();
}

// A label that is spelled otherwise than the truth would be wrong in every row.
Texts notes_against_truth(const std::string& name, const Seen& own, const Seen& truth,
                          const Spec& spec) {
  if (truth.labels.empty() || (has_only_yes_and_no(own) && has_only_yes_and_no(truth))) return {};
  const Texts strange = labels_beyond(own, truth);
  const bool only_one_is_plain = has_only_yes_and_no(own) || has_only_yes_and_no(truth);
  require(2 * strange.size() < own.labels.size() && (spec.classes || !only_one_is_plain),
          quote(name), " has the labels ", listed(own.spellings()), ", but the truth ",
          quote(spec.truth.value_or("").name), " has ", listed(truth.spellings()),
          ". Give both the same labels. For yes and no, ",
          spec.classes ? say("leave out `classes` and ") : "",
          "name the positive ones with `positive` and `truth_positive`, or give `threshold` for "
          "scores.",
          spec.classes ? "" : say(" If each is a class, give `classes` all."));
  if (strange.empty()) return {};
  return {note("The truth never has ", listed(strange), ", so ", quote(name),
               " is wrong wherever it gives that.")};
}

[[noreturn]] void refuse_other_classes(const Texts& names, std::size_t model,
                                       const std::string& how) {
  refuse("The classes of ", quote(names[model]), " and ", quote(names[0]), " differ: the update ",
         how, ".");
}

Texts notes_on_update(const Counts& counts, const Scanned& scanned, std::size_t model) {
  const Seen audited = with_labels(scanned.decisions[0]);
  const Seen own = with_labels(scanned.decisions[model]);
  if (has_only_yes_and_no(audited) && has_only_yes_and_no(own)) return {};
  if (const Texts added = labels_beyond(own, audited, scanned.truth); !added.empty()) {
    refuse_other_classes(
        counts.names, model,
        say("has ", listed(added), ", and the audited model has ", listed(audited.spellings()),
            ". Give both the same labels, or audit the update by itself"));
  }
  Texts notes;
  const auto tell = [&](const Texts& labels, std::size_t with, std::size_t without) {
    if (labels.empty()) return;
    notes.push_back(note(quote(counts.names[with]), " gives ", listed(labels), ", which ",
                         quote(counts.names[without]), " never does."));
  };
  tell(labels_beyond(own, audited), model, 0);
  tell(labels_beyond(audited, own), 0, model);
  return notes;
}

bool is_ever_given(const Tally& tally, std::optional<std::size_t> update) {
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    for (const auto& by_update : tally.patterns(group, update)) {
      if ((by_update[1][0] + by_update[1][1] + by_update[1][kUnknown]).rows > 0) return true;
    }
  }
  return false;
}

// A class that is taken from every group alike moves no gap.
void require_class_kept(const TallyPart& part, const Texts& names) {
  if (!is_ever_given(part.tally, {})) return;
  for (std::size_t update = 0; update < part.tally.updates(); ++update) {
    if (is_ever_given(part.tally, update)) continue;
    refuse_other_classes(names, update + 1,
                         say("never gives ", quote(part.label),
                             ". If that is meant, or the class is rare, list the others with "
                             "`classes`"));
  }
}

}  // namespace

void add_classes(Counts& counts, const Scanned& scanned, const Inputs& inputs) {
  const Spec& spec = inputs.spec;
  Seen all{.labels = scanned.truth.labels};
  for (std::size_t model = 0; model < scanned.decisions.size(); ++model) {
    const Seen own = with_labels(scanned.decisions[model]);
    all.labels.insert(own.labels.begin(), own.labels.end());
    if (model > 0) counts.notes += notes_on_update(counts, scanned, model);
    counts.notes += notes_against_truth(counts.names[model], own, scanned.truth, spec);
  }
  const auto* counted_classes = counts.tally.summaries.find<ClassCounts>();
  if (counted_classes == nullptr || (!spec.classes && has_only_yes_and_no(all))) return;
  require(spec.missing_truth != "random",
          "`missing_truth` random does not go with labels other than yes and no: the rows are not "
          "counted by every label that could explain who has a truth. Leave it out.");
  for (const std::string& label :
       spec.classes && !takes_every_class(spec) ? *spec.classes : Texts()) {
    require(all.labels.contains(label_key(label)), "`classes` names ", quote(label),
            ", which never occurs. The labels are ", listed(all.spellings()), ".");
  }

  require(!spec.cluster || counts.rows_without_truth == 0 || counts.names.size() == 1 ||
              (spec.rule != "same-value" && spec.rule != "no-wider"),
          "With `cluster` and missing truth, this `rule` has no bound for labels other than yes "
          "and no. Use same-gaps or no-worse.");

  Parts parts;
  if (!has_only_yes_and_no(all)) parts.relabelled = counted_classes->relabelled;
  for (const auto& [key, label] : all.labels) {
    const auto found = counted_classes->by_number.find(label_number(key));
    if (found == counted_classes->by_number.end()) continue;
    require_class_kept(parts.all.emplace_back(TallyPart{found->second, label}), counts.names);
  }
  // Numbers first, by size.
  std::ranges::stable_sort(parts.all, {}, [](const TallyPart& part) {
    return number_in(label_key(part.label)).value_or(HUGE_VALL);
  });
  counts.tally.parts = std::make_shared<const Parts>(std::move(parts));
}

Texts lumping_notes(const Scanned& scanned, const Inputs& inputs) {
  const Spec& spec = inputs.spec;
  const std::set<std::string> positive = label_keys(spec.positive);
  std::array<Texts, 2> lumped;
  for (const auto& [key, label] : scanned.decisions[0].labels) {
    if (scanned.truth.labels.contains(key)) lumped[positive.contains(key)].push_back(label);
  }
  const Texts& most =
      std::max(lumped[0], lumped[1], [](auto& a, auto& b) { return a.size() < b.size(); });
  const bool counts_errors = std::ranges::any_of(spec.shown_metrics, [](const std::string& name) {
    return name == "error_rate" || name == "accuracy" || name == "risk";
  });
  if (positive.empty() || most.size() < 2 || !counts_errors) return {};
  return {note("With `positive`, mistaking one of ", listed(most),
               " for another is no error. To count that too, give `classes` all in place of "
               "`positive` and `truth_positive`.")};
}

}  // namespace stillfair
