#include <nanobind/operators.h>

#include "bindings.hpp"
#include "counts/scanner.hpp"
#include "data/likeness.hpp"
#include "data/packing.hpp"
#include "data/totals.hpp"
#include "models.hpp"

namespace stillfair::python {
namespace {

using SharedBatch = std::shared_ptr<const Batch>;

// Each method is that of the same name in Python.
class PythonBatch : public Batch {
 public:
  explicit PythonBatch(nb::handle given) : batch(hold(given)) {
    first_row = nb::cast<std::size_t>(given.attr("first_row"));
    rows = nb::cast<std::size_t>(given.attr("rows"));
    file = nb::cast<std::shared_ptr<TableState>>(given.attr("table").attr("state"));
    const nb::object whole = given.attr("source");
    if (!whole.is_none()) source = nb::cast<std::shared_ptr<TableState>>(whole.attr("state"));
  }

  Held batch;

  Column column(const ColumnName& name) const override { return ask<Column>("column", name); }
  Storage storage(const ColumnName& name) const override { return ask<Storage>("storage", name); }
  std::string where(std::size_t row) const override { return ask<std::string>("where", row); }
  std::optional<Bits> empty_rows() const override { return ask<std::optional<Bits>>("empty_rows"); }
  SharedBatch part(std::size_t start, std::size_t size) const override {
    return ask<SharedBatch>("part", start, size);
  }
  bool is_callers_frame() const override { return ask<bool>("is_callers_frame"); }
  bool is_pandas_category(const ColumnName& name) const override {
    return ask<bool>("is_pandas_category", name);
  }
  Matrix matrix() const override { return static_cast<Matrix>(ask<int>("matrix")); }

  void every_batch(const std::function<void(const Batch&)>& visit) const override {
    const Gil gil;
    for (const nb::handle each : held(batch).attr("every_batch")()) {
      const PythonBatch other(each);
      const nb::gil_scoped_release release;
      visit(other);
    }
  }

  std::optional<FeatureColumn> in_place(const ColumnName& name) const override {
    const Gil gil;
    const nb::object values = held(batch).attr("in_place")(name);
    if (values.is_none()) return {};
    FeatureColumn column = feature_column_of(nb::cast<Vector>(values));
    column.owner = hold(values);
    return column;
  }

 private:
  template <typename Answer, typename... Arguments>
  Answer ask(const char* method, const Arguments&... arguments) const {
    const Gil gil;
    const nb::object answer = held(batch).attr(method)(arguments...);
    return nb::cast<Answer>(answer);
  }
};

class PythonTable : public Table {
 public:
  explicit PythonTable(nb::handle opened)
      : opened_(hold(opened)), batches_(hold(nb::iter(opened))) {}

  SharedBatch next() override {
    const Gil gil;
    const nb::object batch = nb::steal(PyIter_Next(held(batches_).ptr()));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return batch.is_valid() ? std::make_shared<PythonBatch>(batch) : nullptr;
  }

  void restart() override {
    const Gil gil;
    batches_ = hold(nb::iter(held(opened_)));
  }

  Texts notes() const override {
    const Gil gil;
    return nb::cast<Texts>(held(opened_).attr("table").attr("notes"));
  }

  std::optional<Texts> scan_parts(const Inputs& inputs, const Texts& recipes) override {
    const Gil gil;
    if (!nb::cast<bool>(held(opened_).attr("is_elsewhere"))) return {};
    const Spec& spec = inputs.spec;
    require(!spec.id || !spec.cluster,
            "Spark can bring together the rows of one `id` or of one `cluster`, but not both. "
            "Leave out `id`.");
    const std::optional<ColumnName>& together = spec.cluster ? spec.cluster : spec.id;
    Texts parts;
    for (auto part : held(opened_).attr("scan_parts")(job_of(inputs, recipes), together)) {
      parts.emplace_back(nb::cast<nb::bytes>(part).c_str(), nb::len(part));
    }
    return parts;
  }

 private:
  Held opened_;
  Held batches_;
};

using Starts = std::vector<std::size_t>;

std::vector<Column> file_in(std::vector<Column> columns, const Starts& starts, std::size_t file) {
  for (Column& column : columns) {
    require(starts[file] <= starts[file + 1] && starts[file + 1] <= column.size,
            "The files do not fit the rows.");
    column = column.slice(starts[file], starts[file + 1] - starts[file]);
  }
  return columns;
}

void bind_bits(nb::module_& module) {
  nb::class_<Bits>(module, "Bits")
      .def(nb::init<std::size_t>())
      .def_static("from_bools",
                  [](const VectorIn<bool>& all) { return Bits::from_bools(span_of(all)); })
      .def_static("blank_in", &pack_blank)
      .def(
          "unpack",
          [](const Bits& bits, const nb::ndarray<bool, nb::ndim<1>, nb::c_contig>& out) {
            bits.unpack({out.data(), out.size()});
          },
          "out"_a.noconvert())
      .def_prop_ro("words",
                   [](const Bits& bits) {
                     return VectorOut<const std::uint64_t>(bits.words().data(),
                                                           {bits.words().size()});
                   })
      .def("count", &Bits::count)
      .def("__len__", &Bits::size)
      .def(~nb::self)
      .def("__and__", &Bits::operator&);
}

}  // namespace

bool from_python(nb::handle object, SharedBatch& batch) {
  if (!nb::hasattr(object, "first_row")) return false;
  return batch = std::make_shared<PythonBatch>(object), true;
}

nb::object to_python(const Batch& batch) {
  return nb::borrow(held(dynamic_cast<const PythonBatch&>(batch).batch));
}

std::unique_ptr<Table> table_from(nb::handle opened) {
  return std::make_unique<PythonTable>(opened);
}

std::function<std::string(std::size_t)> row_namer(nb::handle where) {
  if (where.is_none()) return {};
  return [where](std::size_t row) {
    const Gil gil;
    return nb::cast<std::string>(where(row));
  };
}

Data data_from(nb::handle opener) {
  if (opener.is_none()) return {};
  return [open = hold(opener)](const Wanted& wanted) {
    const Gil gil;
    return table_from(held(open)(wanted.columns, wanted.missing, wanted.rows, wanted.joins_under));
  };
}

void bind_tables(nb::module_& module) {
  using Columns = const std::vector<Column>&;
  bind_bits(module);
  nb::enum_<Storage>(module, "Storage")
      .value("beside_table", Storage::beside_table)
      .value("typed", Storage::typed)
      .value("untyped", Storage::untyped)
      .value("untyped_numbers", Storage::untyped_numbers)
      .value("untyped_text", Storage::untyped_text);
  nb::enum_<ColumnType>(module, "ColumnType")
      .value("boolean", ColumnType::boolean)
      .value("whole", ColumnType::whole)
      .value("real", ColumnType::real)
      .value("text", ColumnType::text)
      .value("mistyped", ColumnType::mistyped);

  // What the engine does with a batch, for the live models that Python feeds.
  nb::class_<TableState>(module, "TableState")
      .def(nb::init<const Texts&, const std::optional<std::string>&, unsigned>())
      .def_rw("label", &TableState::label)
      .def_rw("dialect", &TableState::dialect)
      .def_rw("splits_at_commas", &TableState::splits_at_commas)
      .def_rw("rows", &TableState::rows)
      .def_rw("can_be_read_again", &TableState::can_be_read_again)
      .def_ro("missing_values", &TableState::missing_values)
      .def("end", [](TableState& state) { state.marks.end(); })
      .def_static("listed_missing", [](const SharedBatch& batch,
                                       const Column& all) { return batch->listed_missing(all); })
      .def_static(
          "known_numbers",
          [](const SharedBatch& batch, const ColumnName& name) {
            return batch->known_numbers(name);
          },
          Interruptible())
      .def_static("types_around",
                  [](const SharedBatch& batch, const std::vector<ColumnName>& names) {
                    return batch->types_around(names);
                  });

  module.def(
      "require_no_totals",
      [](Columns asked, Columns others, bool is_end, nb::handle where) {
        require_no_totals(asked, others, is_end, row_namer(where));
      },
      Interruptible());
  // These two take several files' rows, with the row at which each starts, and the last one's end.
  module.def(
      "require_no_totals_in",
      [](Columns asked, Columns others, const Starts& starts, nb::handle where) {
        for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
          require_no_totals(file_in(asked, starts, at), file_in(others, starts, at), true,
                            [&](std::size_t row) { return row_namer(where)(starts[at] + row); });
        }
      },
      Interruptible());
  module.def("hashes_of_starts", [](Columns all, const Starts& starts, std::size_t most) {
    std::vector<std::vector<std::uint64_t>> hashes;
    {
      const nb::gil_scoped_release release;
      for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
        hashes.push_back(loose_row_hashes(file_in(all, starts, at),
                                          std::min(most, starts[at + 1] - starts[at])));
      }
    }
    std::vector<nb::bytes> packed;
    packed.reserve(hashes.size());
    for (const auto& own : hashes) packed.emplace_back(own.data(), std::span(own).size_bytes());
    return packed;
  });
  module.def("worker_count", &worker_count);
  module.def("ends_in_sums", [](Columns asked) { return ends_in_sums(asked); });
  module.def("loose_row_hashes",
             [](Columns all, std::size_t rows) { return to_numpy(loose_row_hashes(all, rows)); });
  module.def("distinct_codes", [](const Column& column) -> std::optional<VectorOut<Code>> {
    std::vector<Code> codes(column.size);
    try {
      Dictionary().encode(column, codes, 1);
    } catch (const TooManyValues&) {
      return {};
    }
    return to_numpy(std::move(codes));
  });
}

}  // namespace stillfair::python
