#include "tasks/monitor/batch.hpp"

#include <algorithm>
#include <deque>

#include "base/python_text.hpp"
#include "counts/regrouping.hpp"
#include "counts/row_hash.hpp"
#include "data/names.hpp"
#include "tasks/monitor/overlap.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostLabels = 100;
// Fewer rows than this may well equal another batch's, or lack a label, by chance.
constexpr double kTellingRows = 50;
// A file of this size is not equal to another by chance, even if it is sorted or counted.
constexpr std::uint64_t kTellingBytes = 1 << 15;

// One small batch may lack a label, so each column is shown those that are `known` from earlier
// ones. Only among several is a missing one likely a slip. Returns the labels to keep.
Labels carry_labels(const Labels& known, std::span<Seen> seen, const Texts& positive,
                    std::string_view option_name, double rows, Texts& notes) {
  if (positive.empty()) return known;
  const std::set<std::string> keys = label_keys(positive);
  const auto is_positive = [&](const auto& label) { return keys.contains(label.first); };
  for (Seen& held : seen) {
    Texts fresh;
    for (const auto& [key, text] : held.labels) {
      if (!known.contains(key)) fresh.push_back(text);
    }
    if (!known.empty() && rows >= kTellingRows && !fresh.empty() && held.labels.size() > 1 &&
        std::ranges::none_of(held.labels, is_positive)) {
      std::ranges::sort(fresh);
      refuse(option(option_name), " ", listed(positive),
             " never occurs in this batch, which has the new labels ", listed(fresh),
             ". If labels were renamed, give them their earlier names. If positives are rare, join "
             "this batch to the next.");
    }
    held.labels.insert(known.begin(), known.end());
  }
  Labels own = seen[0].labels;
  if (own.size() <= positive.size()) {
    for (const Seen& held : seen.subspan(1)) {
      for (const auto& [key, text] : held.labels) own[key] = text;
    }
    seen[0].labels = own;
    Texts unseen;
    for (const std::string& value : positive) {
      seen[0].labels[label_key(value)] = value;
      if (!own.contains(label_key(value))) unseen.push_back(value);
    }
    if (!unseen.empty()) {
      notes.push_back(
          note(option(option_name), " ", listed(unseen), " has not occurred in any batch yet."));
    }
  }
  // Some of those that are new make room.
  std::erase_if(own, [&](const auto& label) {
    return own.size() > kMostLabels && !is_positive(label) && !known.contains(label.first);
  });
  return own;
}

// A pipe can be read only once, so it goes by its rows.
std::vector<Path> regular_files(const Request& request) {
  const auto is_regular = [](const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
  };
  const bool are_regular = request.origin.data_path.value_or("-") != "-" &&
                           std::ranges::all_of(request.data_files, is_regular);
  return are_regular ? request.data_files : std::vector<Path>();
}

std::string last_part(const Path& place) {
  std::string name;
  for (const Path& part : place.relative_path()) {
    if (!part.empty() && part != ".") name = part.string();
  }
  return name;
}

bool has_long_file(const StoredBatch& batch, const std::set<std::string>& digests) {
  return batch.files && std::ranges::any_of(*batch.files, [&](const BatchFile& file) {
           return file.size >= kTellingBytes && digests.contains(file.digest);
         });
}

}  // namespace

NewBatch read_batch(const Request& request, const MonitorOptions& options,
                    std::span<const Inputs> tests, const MonitorState& state) {
  const Inputs& inputs = tests[0];
  const std::string place = request.origin.data_path.value_or("");
  const std::vector<Path> paths = regular_files(request);
  FileDigests hashing(paths, inputs.threads);
  const bool is_declared = options.batch_id.has_value();

  NewBatch batch{.labels = state.labels};
  RowsDigest digest(inputs.spec);
  Texts own_labels;
  double rows = 0;
  if (paths.empty() || std::ranges::any_of(paths, size_of_file)) {
    Observers observers = paths.empty() && is_declared ? Observers() : Observers{&digest};
    RowHash hash(inputs);
    if (inputs.spec.cluster) observers.push_back(&hash);
    std::deque<Regrouping> others;
    for (const Inputs& test : tests.subspan(1)) observers.push_back(&others.emplace_back(test));
    Scanned scanned = scan(*request.data(inputs.wanted()), inputs, observers);
    rows = scanned.tally.rows();
    batch.entry.cluster_sketch = hash.clusters();
    if (rows > 0 || (scanned.dropped > 0 && !inputs.spec.drop_missing)) {
      for (const Seen& seen : scanned.decisions) {
        const auto keys = std::views::keys(seen.labels);
        own_labels.push_back('[' + python_items(Texts(keys.begin(), keys.end())) + ']');
      }
      batch.labels = {carry_labels(state.labels[0], scanned.decisions, inputs.decisions.positive,
                                   "positive", rows, batch.notes),
                      carry_labels(state.labels[1], {&scanned.truth, 1}, inputs.spec.truth_positive,
                                   "truth_positive", rows, batch.notes)};
      batch.counts.push_back(counts_of(scanned, inputs));
      for (const Regrouping& other : others) {
        batch.counts.push_back(counts_of(other.applied_to(scanned), tests[batch.counts.size()]));
      }
    }
  }
  if (batch.counts.empty()) {
    batch.notes.emplace_back("This batch has no rows with decisions, so it adds no evidence.");
  }

  const std::vector<BatchFile> files = hashing.take();
  std::set<std::string> digests;
  for (const BatchFile& file : files) digests.insert(file.digest);
  StoredBatch& entry = batch.entry;
  entry.id = printable(is_declared     ? *options.batch_id
                       : files.empty() ? "rows@" + digest.text('[' + joined(own_labels, ", ") + ']')
                                       : last_part(place) + '@' + digest_of(files));
  const auto letters = std::ranges::count_if(entry.id, [](char c) { return (c & 0xc0) != 0x80; });
  require(letters > 0 && letters <= 300, "`batch_id` must have from 1 to 300 characters.");
  if (!files.empty()) entry.files = files;
  if (digest.is_telling()) entry.content = digest.text();

  const std::vector<StoredBatch>& earlier = state.batches;
  if (std::ranges::count(earlier, entry.id, &StoredBatch::id) == 0) {
    const bool is_telling = digest.is_telling() || std::ranges::any_of(earlier, [&](auto& each) {
                              return has_long_file(each, digests);
                            });
    const auto has_rows = [&](const Path& path) {
      return scan(*options.open(path)(inputs.wanted()), inputs).tally.rows() > 0;
    };
    batch.notes += require_new_files(paths, files, earlier, has_rows, is_declared || !is_telling);
    for (const StoredBatch& twin : earlier) {
      if (is_declared || !entry.content || twin.content.value_or("") != *entry.content) continue;
      refuse_overlap(files.empty() ? "This table" : place, "the batch " + quote(twin.id), true);
    }
  } else if (!is_declared && files.empty() && rows > 0 && rows < kTellingRows) {
    // To skip every chance repeat would leave only the unusual batches.
    refuse_overlap("This small table", "the batch " + quote(entry.id), true);
  }
  return batch;
}

}  // namespace stillfair
