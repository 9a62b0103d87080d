#include "tasks/queries/journaled.hpp"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/parallel.hpp"
#include "records/ledger.hpp"
#include "records/outputs.hpp"

namespace stillfair {
namespace {

// The next audit of the same address must not find these answers, as its model may be new.
Path finished_name(const Path& path) {
  std::string stamp = now();
  std::erase_if(stamp, [](char letter) { return letter == ':' || letter == '-'; });
  return say(path.stem().string(), '-', stamp, '-', hex(std::random_device()(), 4), ".journal");
}

// A run that failed long ago may have asked an earlier model at the same address.
void require_recent(const Path& path) {
  std::error_code absent;
  const auto written = std::filesystem::last_write_time(path, absent);
  if (absent || std::filesystem::file_time_type::clock::now() - written < std::chrono::hours(24)) {
    return;
  }
  refuse("The journal ", printable(path.string()),
         " is from a run that stopped over a day ago. If the model is still the same, give that "
         "file as `journal`. If not, delete it.");
}

}  // namespace

Journaled::Journaled(BlackBox black_box, const Request& request, QueryOptions options)
    : box(std::move(black_box)), options_(std::move(options)) {
  require(options_.batch_size > 0, "`batch_size` is 0. Give 1 or more.");
  std::vector<Path> others;
  if (const std::optional<Path>& file = box.source().file) others.push_back(*file);
  require_safe_outputs(request, {}, others);
  if (!options_.journal) return;
  Outputs outputs = request.outputs;
  if (request.save) outputs.emplace_back("save", *request.save);
  outputs.emplace(outputs.begin(), "journal", *options_.journal);
  others.insert(others.end(), request.data_files.begin(), request.data_files.end());
  if (request.against) others.push_back(Ledger::path_for(*request.against));
  require_writable(outputs, others);
}

void Journaled::open(bool for_a_record) {
  if (replays_) return;
  std::optional<Path> path = options_.journal;
  if (path || for_a_record || box.is_served()) {
    sha256_ = box.sha256();
    if (!path) {
      finished_ = finished_name(path.emplace("stillfair-" + sha256_.substr(0, 12) + ".journal"));
      // With no address, nothing shows that the next run's model is this one.
      if (!box.is_served()) path = finished_;
      require_recent(*path);
    }
  }
  Journal& journal = journal_.emplace(path, box.source().name, sha256_);
  AnswerReader& reader = box.reader();
  journal.drop_last_reply_unless([&](const Json::Array& some) { return reader.can_read(some); });
  if (!journal.rows().empty()) reader.require_sense(journal.answers(journal.rows()));
}

void Journaled::replay(const Path& path, const std::string& model, const std::string& sha256) {
  replays_ = true;
  journal_.emplace(Journal::ToRead(), path, model, sha256_ = sha256);
  require(!is_empty(), "The journal ", printable(path.string()), " holds no answers.");
}

void Journaled::buy(const RowList& rows, const Progress& progress) {
  Journal& journal = journal_.value();
  RowList unpaid = rows;
  const std::size_t held = std::erase_if(unpaid, [&](auto row) { return journal.has(row); });
  reused_ += held;
  progress.advance(held);
  if (replays_) {
    lacking_ += unpaid.size();
    journal.add(unpaid, Json::Array(unpaid.size(), journal.answers({journal.rows()[0]})[0]));
    return;
  }
  for (std::span left(unpaid); !left.empty();) {
    check_interrupt();
    const std::span next = left.first(std::min(left.size(), options_.batch_size));
    const RowList part(next.begin(), next.end());
    const Json::Array answers = box.answers(part);
    journal.add(part, answers);
    box.reader().require_sense(answers);
    progress.advance(part.size());
    left = left.subspan(part.size());
  }
}

Texts Journaled::notes() const {
  Texts notes;
  const Journal& journal = journal_.value();
  if (lacking_ > 0) {
    notes.push_back(note("The journal lacks ", counted(lacking_, "answer"),
                         " that these rows call for. Give the same rows in the same order, to the "
                         "version of stillfair that made the record."));
  }
  if (reused_ > 0 && journal.path()) {
    notes.push_back(note(counted(reused_, "answer"), " came from the journal ",
                         printable(journal.path()->string()), ", begun ",
                         printable(journal.created()),
                         ". If the model has changed since, start another journal."));
  }
  if (finished_ && !is_empty()) {
    notes.push_back(note("The answers are in ", finished_->string(),
                         ". To use them again, give it as `journal`."));
  }
  return notes;
}

std::string Journaled::kept() const {
  if (!journal_ || !journal_->path() || is_empty()) return "";
  return say("The ", counted(journal_->rows().size(), "answer"), " so far are kept in ",
             printable(journal_->path()->string()),
             journal_->path() == finished_ ? ". To go on from them, give that file as the journal."
                                           : ", and the same command goes on from them.");
}

void Journaled::close(bool is_delivered) {
  std::error_code failure;
  if (is_delivered && journal_ && finished_ && !is_empty()) {
    std::filesystem::rename(journal_->path().value(), *finished_, failure);
  }
  const std::string still_kept = kept();
  journal_.reset();
  require(!failure, "The journal cannot be renamed: ", failure.message(), ". ", still_kept);
}

}  // namespace stillfair
