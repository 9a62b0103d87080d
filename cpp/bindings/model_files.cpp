// Model files and saved boosters, as the engine has read them.

#include "bindings.hpp"
#include "models/imported.hpp"

namespace stillfair::python {
namespace {

nb::bytes bytes_of(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// `wrapper` is None, or holds a Wrapper's members in their order.
std::shared_ptr<const Imported> load_live(const nb::bytes& saved, nb::handle wrapper) {
  Provenance provenance{.is_file = false};
  if (!wrapper.is_none()) {
    provenance.wrapper = {nb::cast<bool>(wrapper[0]), nb::cast<double>(wrapper[1]),
                          nb::cast<bool>(wrapper[2])};
  }
  std::string bytes(saved.c_str(), saved.size());
  const InterruptibleCall call;
  return load_model(std::move(bytes), provenance);
}

Json library_inputs(const Imported& model, const std::shared_ptr<const Batch>& batch,
                    const Texts& columns, const std::vector<std::size_t>& categorical) {
  return model.library_inputs({*batch, columns, {categorical.begin(), categorical.end()}});
}

}  // namespace

void bind_model_files(nb::module_& module) {
  nb::class_<Imported> imported(module, "Imported");
  nb::enum_<ModelFormat>(imported, "Format")
      .value("stillfair", ModelFormat::stillfair)
      .value("xgboost", ModelFormat::xgboost)
      .value("lightgbm", ModelFormat::lightgbm)
      .value("onnx", ModelFormat::onnx)
      .value("skops", ModelFormat::skops)
      .value("pickle", ModelFormat::pickle)
      .value("unknown", ModelFormat::unknown);
  imported.def_static("of", &load_live, "saved"_a, "wrapper"_a = nb::none())
      .def_static("of_file",
                  [](const nb::bytes& file) {
                    std::string bytes(file.c_str(), file.size());
                    const InterruptibleCall call;
                    return load_model(std::move(bytes), {});
                  })
      .def_ro("format", &Imported::format)
      .def_ro("names", &Imported::names)
      .def_ro("width", &Imported::width)
      .def_prop_ro("classes", [](const Imported& model) { return Json(model.classes); })
      .def_ro("untranslatable", &Imported::untranslatable)
      .def_ro("rounds", &Imported::rounds)
      .def_ro("missing", &Imported::missing)
      .def_ro("margin_factor", &Imported::margin_factor)
      .def("for_library", [](const Imported& model) { return bytes_of(model.for_library()); })
      .def("library_inputs", &library_inputs);
}

}  // namespace stillfair::python
