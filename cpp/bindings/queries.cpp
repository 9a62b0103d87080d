#include "bindings.hpp"
#include "tasks/queries/asking.hpp"
#include "tasks/queries/census.hpp"

namespace stillfair::python {
namespace {

// Each member is that of the same name in Python.
class PythonQueryHost final : public QueryHost {
 public:
  explicit PythonQueryHost(nb::handle box) : box_(python::hold(box)) {
    address = nb::cast<std::optional<std::string>>(box.attr("address"));
    has_own_frame = nb::cast<bool>(box.attr("has_own_frame"));
    decimal = nb::cast<std::optional<std::string>>(box.attr("reading").attr("decimal"));
  }

  void hold(const Batches& pool, const Texts& features, const std::vector<ColumnType>& types,
            const Texts& declared) override {
    const nb::gil_scoped_acquire gil;
    held(box_).attr("hold")(pool, features, types, declared);
  }
  std::shared_ptr<const Batch> picked(const RowList& rows,
                                      const std::vector<ColumnName>& columns) override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::shared_ptr<const Batch>>(held(box_).attr("picked")(rows, columns));
  }
  Json posted(const RowList& rows, const Texts& features) override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<Json>(held(box_).attr("posted")(rows, features));
  }

 private:
  Held box_;
};

}  // namespace

void bind_queries(nb::module_& module) {
  bind_fields<QueryOptions>(module, "QueryOptions");
  nb::class_<Journaled>(module, "Journaled")
      .def("notes", &Journaled::notes)
      .def("kept", &Journaled::kept)
      .def("close", &Journaled::close);
  nb::class_<Asking>(module, "Asking")
      .def("__init__",
           [](Asking* self, const Request& request, bool is_check, const QueryOptions& options,
              nb::handle box) {
             const auto host = std::make_shared<PythonQueryHost>(box);
             const InterruptibleCall call;
             new (self) Asking(request, is_check, options, host);
           })
      .def("audit", &Asking::audit, Interruptible())
      .def("check", &Asking::check, Interruptible())
      .def("prospect", &Asking::prospect, Interruptible())
      .def_prop_ro("journal", &Asking::journal);
  nb::class_<Census>(module, "Census")
      .def("__init__",
           [](Census* self, const Request& request, const QueryOptions& options, nb::handle box) {
             const auto host = std::make_shared<PythonQueryHost>(box);
             const InterruptibleCall call;
             new (self) Census(request, options, host);
           })
      .def_prop_ro("features", &Census::features)
      .def("watch", &Census::watch, nb::keep_alive<2, 1>())
      .def("answers",
           [](Census& census, const std::shared_ptr<const Batch>& batch) {
             return census.answers(*batch);
           })
      .def_prop_ro("journal", &Census::journal);
  module.def("recorded_terms", [](const Path& path) {
    const Record record = read_document<Record>(path, "record").document;
    return nb::make_tuple(record.policy, is_by_queries(record));
  });
}

}  // namespace stillfair::python
