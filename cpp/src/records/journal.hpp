#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stillfair/json.hpp>
#include <unordered_map>
#include <vector>

#include "base/files.hpp"

namespace stillfair {

// Answers that have been paid for, on disk before anything else is done with them: a header, then
// a line for each reply. An answer is true or false, a number or a text.
class Journal {
 public:
  using Rows = std::vector<std::uint32_t>;

  // Starts or resumes it. Another run of the same audit waits, and so pays for nothing twice.
  // `sha256` is of the model's address and of every row's features. With no path, answers are kept
  // in memory only.
  Journal(std::optional<Path> path, const std::string& model, const std::string& sha256);
  // Reads it, and keeps any further answer in memory only.
  struct ToRead {};
  Journal(ToRead, const Path& path, const std::string& model, const std::string& sha256) {
    resume(path, model, sha256);
  }
  // Removes a file that holds no answer.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  const std::optional<Path>& path() const { return path_; }
  const std::string& created() const { return created_; }
  // In the order answered.
  const Rows& rows() const { return rows_; }
  bool has(std::uint32_t row) const { return answers_.contains(row); }
  Json::Array answers(const Rows& rows) const;

  // Nothing in it looks for an interrupt, which would lose the reply.
  void add(const Rows& rows, const Json::Array& answers);
  // A reply that stopped a run is kept, as another threshold may make sense of it. If it alone
  // still cannot be read, its rows are asked about again.
  void drop_last_reply_unless(const std::function<bool(const Json::Array&)>& can_read);

 private:
  void resume(const Path& path, const std::string& model, const std::string& sha256);
  void remember(const Rows& rows, const Json::Array& answers);

  std::optional<Path> path_;
  std::optional<FileLock> lock_;
  std::string created_;
  std::unordered_map<std::uint32_t, Json> answers_;
  Rows rows_;
  Rows last_rows_;
};

}  // namespace stillfair
