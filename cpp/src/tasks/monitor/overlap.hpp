#pragma once

#include <atomic>
#include <future>

#include "data/sha256.hpp"
#include "tasks/monitor/state.hpp"

// Rows that count twice would raise false alarms, so content that was counted is recognized.

namespace stillfair {

std::uint64_t size_of_file(const Path& path);

// Hashing a batch's files takes as long as counting their rows, so it goes on beside that.
class FileDigests {
 public:
  FileDigests(std::vector<Path> paths, unsigned threads);
  ~FileDigests() { is_dropped_ = true; }

  std::vector<BatchFile> take();

 private:
  std::atomic<bool> is_dropped_ = false;
  std::future<std::vector<BatchFile>> files_;
};

// Of all of a batch's files, with their names if there are several.
std::string digest_of(const std::vector<BatchFile>& files);

[[noreturn]] void refuse_overlap(std::string_view what, std::string_view holder,
                                 bool may_be_chance);

// Refuses a counted file and one that has grown from it. Under another name it may be alike by
// chance, so there it can be `taken_as_new`, with a note.
Texts require_new_files(std::span<const Path> paths, std::span<const BatchFile> files,
                        std::span<const StoredBatch> earlier,
                        const std::function<bool(const Path&)>& has_rows, bool taken_as_new);

// Of rows in their order, whatever their format. Equal counts do not make equal rows.
class RowsDigest : public Observer {
 public:
  explicit RowsDigest(const Spec& spec) : has_counts_(spec.count.has_value()) {}

  void see(const ReadRows& read) override;

  // Whether equal rows cannot be chance, as they can in a short, counted or sorted table.
  bool is_telling() const { return turns_ >= 20; }
  // It covers `labels` too, a literal of Python's.
  std::string text(std::string_view labels = "''") const;

 private:
  bool has_counts_;
  // A hash for each column, so that it does not matter how the rows are cut into parts.
  std::vector<Sha256> hashes_;
  // A checksum of each spelled group.
  std::vector<std::uint32_t> names_;
  // Places where a decision differs from the one in the row before.
  std::uint64_t turns_ = 0;
};

}  // namespace stillfair
