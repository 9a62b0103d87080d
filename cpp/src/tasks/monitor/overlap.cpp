#include "tasks/monitor/overlap.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>

#include "base/crc32.hpp"
#include "base/parallel.hpp"
#include "base/python_text.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kDigestLength = 16;
constexpr std::size_t kPartBytes = 1 << 16;

template <typename Value>
void add_values(Sha256& hash, const Value* values, std::size_t count) {
  hash.add({reinterpret_cast<const char*>(values), count * sizeof(Value)});
}

// Of the file's first bytes, for each of these sizes.
Texts digests_of(const Path& path, const std::set<std::uint64_t>& sizes) {
  std::ifstream file(path, std::ios::binary);
  std::string part(kPartBytes, '\0');
  Sha256 hash;
  Texts digests;
  std::uint64_t done = 0;
  for (const std::uint64_t size : sizes) {
    for (; done < size && file; done += file.gcount()) {
      check_interrupt();
      file.read(part.data(), std::min(static_cast<std::streamsize>(size - done), std::ssize(part)));
      add_values(hash, part.data(), file.gcount());
    }
    digests.push_back(hash.text().substr(0, kDigestLength));
  }
  if (!file.is_open() || file.bad()) {
    const std::string reason = std::strerror(errno);
    refuse(printable(path.string()), " cannot be read: ", reason, ".");
  }
  return digests;
}

}  // namespace

FileDigests::FileDigests(std::vector<Path> paths, unsigned threads) {
  const bool is_aside = worker_count(threads, 2) > 1;
  files_ = std::async(
      is_aside ? std::launch::async : std::launch::deferred,
      [this, is_aside, all = std::move(paths)] {
        std::optional<InterruptScope> scope;
        if (is_aside) scope.emplace([this] { require(!is_dropped_, "The batch was given up."); });
        std::vector<BatchFile> files;
        for (const Path& path : all) {
          const std::uint64_t size = size_of_file(path);
          files.push_back({as_utf8(path.filename().string()), size, digests_of(path, {size})[0]});
        }
        return files;
      });
}

std::vector<BatchFile> FileDigests::take() {
  while (files_.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
    check_interrupt();
  }
  return files_.get();
}

std::uint64_t size_of_file(const Path& path) {
  std::error_code told_on_reading;
  return std::filesystem::file_size(path, told_on_reading);
}

std::string digest_of(const std::vector<BatchFile>& files) {
  if (files.size() == 1) return files[0].digest;
  Texts each;
  for (const auto& [name, size, digest] : files) {
    each.push_back(say("BatchFile(name=", python_text(name, false), ", size=", size, ", digest='",
                       digest, "')"));
  }
  return sha256(say('[', joined(each, ", "), ']')).substr(0, kDigestLength);
}

void refuse_overlap(std::string_view what, std::string_view holder, bool may_be_chance) {
  refuse(printable(what), " holds rows that ", holder,
         " had. Batches must not overlap: give only the new rows.",
         may_be_chance
             ? " If they are new rows that only look the same, say so with a new `batch_id`."
             : "");
}

Texts require_new_files(std::span<const Path> paths, std::span<const BatchFile> files,
                        std::span<const StoredBatch> earlier,
                        const std::function<bool(const Path&)>& has_rows, bool taken_as_new) {
  if (files.empty()) return {};
  std::map<std::string, std::string> holders;
  std::set<std::pair<std::string, std::string>> named;
  std::set<std::uint64_t> starts;
  std::map<std::string, std::uint64_t> last_size;
  for (const StoredBatch& batch : earlier) {
    if (batch.cells.empty() || !batch.files) continue;
    for (const BatchFile& file : *batch.files) {
      holders[file.digest] = "the batch " + quote(batch.id);
      named.emplace(file.name, file.digest);
      last_size[file.name] = file.size;
      // One of several files may be a bare header, with which every file starts.
      if (batch.files->size() == 1) starts.insert(file.size);
    }
  }
  Texts notes;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const BatchFile& file = files[at];
    std::set<std::uint64_t> sizes = starts;
    sizes.insert(last_size[file.name]);
    std::erase_if(sizes, [&](std::uint64_t size) { return size == 0 || size >= file.size; });
    Texts known = digests_of(paths[at], sizes);
    known.push_back(file.digest);
    std::erase_if(known, [&](const std::string& digest) { return !holders.contains(digest); });
    if (!known.empty() && file.size > 0 && (files.size() == 1 || has_rows(paths[at]))) {
      const auto same_file = std::find_if(known.rbegin(), known.rend(), [&](const auto& digest) {
        return named.contains({file.name, digest});
      });
      if (same_file != known.rend()) refuse_overlap(paths[at].string(), holders[*same_file], false);
      const std::string& holder = holders[known.back()];
      if (!taken_as_new) refuse_overlap(paths[at].string(), holder, true);
      notes.push_back(say(printable(paths[at].string()), " repeats the content of ", holder,
                          ". If it is a copy, those rows now count twice."));
    }
    holders.try_emplace(file.digest, "the file " + quote(file.name));
  }
  return notes;
}

void RowsDigest::see(const ReadRows& read) {
  const Rows& rows = read.rows;
  const std::size_t size = rows.group.size();
  std::vector<const Bits*> columns{rows.truth, rows.decision};
  columns.insert(columns.end(), rows.updates.begin(), rows.updates.end());
  std::erase(columns, nullptr);
  std::vector<const Numbers*> numbers = rows.outputs;
  if (rows.true_outputs != nullptr) numbers.push_back(rows.true_outputs);
  hashes_.resize(1 + static_cast<std::size_t>(has_counts_) + columns.size() + numbers.size());
  auto hash = hashes_.begin();

  for (const Spelled& group : std::span(read.spelled).subspan(names_.size())) {
    names_.push_back(crc32_of(std::as_bytes(std::span<const char>(python_tuple(group)))));
  }
  std::array<std::uint32_t, 1024> part{};
  for (std::size_t first = 0; first < size; first += part.size()) {
    const auto codes = rows.group.subspan(first, std::min(part.size(), size - first));
    std::ranges::transform(codes, part.begin(), [&](Code code) { return names_[code]; });
    add_values(*hash, part.data(), codes.size());
  }
  if (has_counts_) add_values(*++hash, rows.count.data(), rows.count.size());
  const auto flags = std::make_unique_for_overwrite<bool[]>(size);
  for (const Bits* bits : columns) {
    bits->unpack({flags.get(), size});
    add_values(*++hash, flags.get(), size);
  }
  std::vector<Numbers> wide;
  for (const Numbers* each : numbers)
    add_values(*++hash, wide.emplace_back(each->widened()).doubles().data(), size);
  for (std::size_t row = 1; row < size && !is_telling(); ++row) {
    const bool turns = wide.empty()
                           ? (*rows.decision)[row] != (*rows.decision)[row - 1]
                           : std::islessgreater(wide[0].doubles()[row], wide[0].doubles()[row - 1]);
    if (turns) ++turns_;
  }
}

std::string RowsDigest::text(std::string_view labels) const {
  Texts parts;
  for (const Sha256& hash : hashes_) parts.push_back(hash.text());
  return sha256(say("([", python_items(parts), "], ", labels, ')')).substr(0, kDigestLength);
}

}  // namespace stillfair
