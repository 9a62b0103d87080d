#include "records/journal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>

#include "base/crc32.hpp"
#include "records/storage.hpp"

namespace stillfair {
namespace {

constexpr std::uintmax_t kMostBytes = 1 << 30;
constexpr std::size_t kLongestHeader = 1 << 16;

struct Header {
  int format = 1;
  std::string kind = "query_journal";
  std::string created;
  std::string model;
  std::string sha256;

  bool is_sound() const { return format == Header().format && kind == Header().kind; }
  STILLFAIR_FIELDS(format, kind, created, model, sha256)
};

struct Reply {
  Journal::Rows rows;
  Json::Array answers;
  std::uint32_t crc32 = 0;

  std::uint32_t checksum() const {
    const std::string line = '[' + Json(rows).dump() + ',' + Json(answers).dump() + "]\n";
    return crc32_of(as_bytes(std::span(line)));
  }
  bool is_sound() const {
    const auto is_plain = [](const Json& answer) {
      using enum Json::Kind;
      return answer.kind() != null && answer.kind() != array && answer.kind() != object;
    };
    return rows.size() == answers.size() && std::ranges::all_of(answers, is_plain) &&
           crc32 == checksum();
  }
  STILLFAIR_FIELDS(rows, answers, crc32)
};

template <typename Line>
std::optional<Line> decoded(std::string_view text) {
  try {
    auto line = from_json<Line>(Json::parse(text));
    return line.is_sound() ? std::optional(std::move(line)) : std::nullopt;
  } catch (const InputError&) {
    return {};
  }
}

[[noreturn]] void refuse_access(const Path& path, std::string_view done) {
  const std::string reason = std::generic_category().message(errno);
  refuse("The journal ", printable(path.string()), " cannot be ", done, ": ", reason, ".");
}

}  // namespace

Journal::Journal(std::optional<Path> path, const std::string& model, const std::string& sha256)
    : path_(std::move(path)), created_(now()) {
  if (!path_) return;
  lock_.emplace(*path_);
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(*path_, absent);
  if (absent || size == 0) {
    const Header header{.created = created_, .model = model, .sha256 = sha256};
    write_atomically(*path_, Json(header).dump() + '\n');
    return;
  }
  require(size <= kMostBytes, printable(path_->string()),
          " is over 1 GB, the limit for a journal. Choose another file.");
  resume(*path_, model, sha256);
}

Journal::~Journal() {
  if (path_ && last_rows_.empty() && rows_.empty()) ::unlink(path_->c_str());
}

void Journal::resume(const Path& path, const std::string& model, const std::string& sha256) {
  const std::string name = printable(path.string());
  // For writing too, so that a journal that cannot grow is refused before any query.
  std::fstream file(path, std::ios::binary | (path_ ? std::ios::in | std::ios::out : std::ios::in));
  if (!file) refuse_access(path, "opened");
  std::string line(kLongestHeader, '\0');
  file.getline(line.data(), kLongestHeader);
  std::streamoff whole_lines = file.gcount();
  const auto header = file.good() ? decoded<Header>(line.substr(0, whole_lines - 1)) : std::nullopt;
  if (!header) refuse(name, " is not a journal that this stillfair reads. Choose another file.");
  require(header->model == model && header->sha256 == sha256, "The journal ", name,
          " holds answers of ", quote(header->model),
          " for another model or other rows. Give the same model, features and rows, or another "
          "file.");
  created_ = header->created;
  for (std::uint64_t number = 2; std::getline(file, line).good(); ++number) {
    const auto reply = decoded<Reply>(line);
    if (!reply) {
      refuse("Line ", with_commas(number), " of the journal ", name,
             " is damaged. Remove that line, and only its rows are asked about again.");
    }
    remember(reply->rows, reply->answers);
    whole_lines += std::ssize(line) + 1;
  }
  // A kill can cut only the last line short.
  const bool is_cut = path_ && !file.fail();
  if (file.bad() || (is_cut && ::truncate(path.c_str(), whole_lines) != 0)) {
    refuse_access(path, "opened");
  }
}

void Journal::remember(const Rows& rows, const Json::Array& answers) {
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (answers_.insert_or_assign(rows[at], answers.at(at)).second) rows_.push_back(rows[at]);
  }
  last_rows_ = rows;
}

Json::Array Journal::answers(const Rows& rows) const {
  Json::Array found;
  found.reserve(rows.size());
  for (const std::uint32_t row : rows) found.push_back(answers_.at(row));
  return found;
}

void Journal::add(const Rows& rows, const Json::Array& answers) {
  remember(rows, answers);
  if (!path_) return;
  Reply reply{rows, answers};
  reply.crc32 = reply.checksum();
  const std::string line = Json(reply).dump() + '\n';
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_->c_str(), "abe"),
                                                             std::fclose);
  if (!file || std::fwrite(line.data(), line.size(), 1, file.get()) != 1 ||
      std::fflush(file.get()) != 0 || ::fsync(::fileno(file.get())) != 0) {
    refuse_access(*path_, "written");
  }
}

void Journal::drop_last_reply_unless(const std::function<bool(const Json::Array&)>& can_read) {
  if (last_rows_.empty() || can_read(answers(last_rows_))) return;
  std::ranges::sort(last_rows_);
  Rows earlier = rows_;
  std::erase_if(earlier, [&](auto row) { return std::ranges::binary_search(last_rows_, row); });
  if (!earlier.empty() && !can_read(answers(earlier))) return;
  for (const std::uint32_t row : last_rows_) answers_.erase(row);
  rows_ = std::move(earlier);
}

}  // namespace stillfair
