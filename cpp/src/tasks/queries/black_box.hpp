#pragma once

#include "tasks/prospect/sample.hpp"
#include "tasks/queries/answers.hpp"

// What can be asked: an endpoint, a function, a fitted model, or a column that stands for one.

namespace stillfair {

// Hands a black box some rows of the pool, which go by their position in the data.
class QueryHost {
 public:
  // An endpoint's. The black box's source then has only a name.
  std::optional<std::string> address;
  // Whether a model gets rows of the caller's own frame, and not features in their types.
  bool has_own_frame = false;
  // The option of that name.
  std::optional<std::string> decimal;
  // Where only a journal is left of the black box: what it read, and whether it was a fitted model.
  Texts replayed_features;
  bool gives_decisions = false;

  virtual ~QueryHost() = default;

  // Before any of the others. `declared` are the features that the caller made categories.
  virtual void hold(const Batches& pool, const Texts& features,
                    const std::vector<ColumnType>& types, const Texts& declared) = 0;
  virtual std::shared_ptr<const Batch> picked(const RowList& rows,
                                              const std::vector<ColumnName>& columns) = 0;
  // Whatever the endpoint lists as its predictions.
  virtual Json posted(const RowList& rows, const Texts& features) = 0;
};

class BlackBox {
 public:
  // `place` is 0 for the request's decision, and 1 for its only update.
  BlackBox(const Request& request, std::size_t place, std::shared_ptr<QueryHost> host);

  const DecisionSource& source() const { return asked_.sources[0]; }
  const Texts& features() const { return features_; }
  bool is_served() const { return form_ == Form::served; }
  bool answers_freely() const { return is_served() || form_ == Form::called; }
  // A fitted model's answers are its decisions, so its journal is for one threshold.
  bool gives_decisions() const { return form_ == Form::fitted || host_->gives_decisions; }
  AnswerReader& reader() { return reader_; }

  // `listed`, with these decisions for the rows of the data in the black box's place. Without any,
  // each is negative, and the scan reads all that the black box will need.
  Decisions stand_in(const Decisions& listed, std::size_t place,
                     std::shared_ptr<const Bits> decisions = nullptr) const;
  // Before any of the rest. The pool's first features are the black box's.
  void hold(std::shared_ptr<const HeldRows> pool, Batches batches);
  // Of its address and of every row's features: what makes a journal's answers its own.
  std::string sha256();
  std::string features_sha256();
  Json::Array answers(const RowList& rows);

 private:
  enum class Form : std::uint8_t { served, called, fitted, recorded };

  const std::vector<ColumnType>& types();
  QueryHost& host();
  Json outputs(const RowList& rows);
  Json::Array recorded(const RowList& rows);

  Texts positive_;
  unsigned threads_;
  std::shared_ptr<QueryHost> host_;
  Decisions asked_;
  Form form_;
  AnswerReader reader_;
  Texts features_;
  Batches batches_;
  std::shared_ptr<const HeldRows> pool_;

  // Each is made when it is first needed.
  std::vector<ColumnType> types_;
  bool host_holds_ = false;
  std::optional<DecisionReader> model_;
  Seen seen_;
  std::vector<Column> column_;
};

// The request's updates, after a place for the black box that is never read.
Decisions listed_in(const Request& request);

}  // namespace stillfair
