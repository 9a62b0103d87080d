#pragma once

#include "records/audited_model.hpp"
#include "records/booking.hpp"
#include "tasks/prospect/sample.hpp"
#include "tasks/tests.hpp"

namespace stillfair {

// A call's rows under each of its tests, of which there is just one without a policy's. A record
// gives the specs, the audited model, the compared groups, their margins and delta.
class HeldTests {
 public:
  // `wants_truth` takes the record's truth even if no gated metric needs it.
  HeldTests(Request given, std::string_view command, bool wants_truth);

  // With what the record fixes.
  Request request;
  // The same rows, in each test's groups.
  std::vector<Sample> samples;
  // The turn at the record's ledger, if there is one, from read() on.
  std::optional<Booking> booking;

  const std::optional<Record>& record() const { return record_; }
  // Opens the models, once. The request must not change after this.
  const Tests& open();
  // The data is read once, into `kept` if that is given. Against a record it books a check of this
  // many updates.
  void read(const Texts& features, std::size_t updates, Batches* kept = nullptr);
  // Writes the booking, and gives each test's result its "against".
  void enter(std::span<Result> results);

 private:
  void hold_to_record(HeldRows& held, std::size_t test, Proof proof, std::size_t updates);

  std::string command_;
  std::optional<Record> record_;
  std::optional<Tests> tests_;
  // By test.
  std::vector<std::vector<Group>> absent_;
  std::vector<ModelConfirmation> audited_;
};

}  // namespace stillfair
