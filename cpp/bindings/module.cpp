#include <stillfair/host.hpp>

#include "base/error.hpp"
#include "bindings.hpp"
#include "data/names.hpp"
#include "kernels/isa.hpp"
#include "stats/property.hpp"

namespace stillfair::python {

void bind_tables(nb::module_& module);
void bind_delimited(nb::module_& module);
void bind_request(nb::module_& module);
void bind_model_files(nb::module_& module);
void bind_models(nb::module_& module);
void bind_results(nb::module_& module);
void bind_records(nb::module_& module);
void bind_monitor(nb::module_& module);
void bind_prospect(nb::module_& module);
void bind_explain(nb::module_& module);
void bind_label(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_repair(nb::module_& module);
void bind_spark(nb::module_& module);

namespace {

nb::object normalised(const char* form, std::string_view text) {
  return nb::module_::import_("unicodedata").attr("normalize")(form, std::string(text));
}

void supply_host() {
  host().composed = [](std::string_view text) {
    const Gil gil;
    return nb::cast<std::string>(normalised("NFC", text));
  };
  host().folded = [](std::string_view text) {
    const Gil gil;
    return nb::cast<std::string>(normalised("NFKC", text).attr("casefold")());
  };
  host().is_printable = [](char32_t letter) {
    const Gil gil;
    return nb::cast<bool>(
        nb::steal(PyUnicode_FromOrdinal(static_cast<int>(letter))).attr("isprintable")());
  };
  host().show_progress = [](std::string_view doing, std::optional<std::size_t> steps) {
    const Gil gil;
    const nb::object shown =
        nb::module_::import_("stillfair._progress").attr("shown")(std::string(doing), steps);
    if (shown.is_none()) return std::function<void(std::size_t)>();
    return std::function<void(std::size_t)>([advance = hold(shown)](std::size_t done) {
      const Gil again;
      held(advance)(done);
    });
  };
}

void bind_error(nb::module_& module) {
  const nb::exception<InputError> type(module, "InputError", PyExc_ValueError);
  // Python's users see the command's flags, as the command's own do.
  const auto translate = [](const std::exception_ptr& thrown, void* raised) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetObject(static_cast<PyObject*>(raised), to_python(error.with_flags()).ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
}

// The package words its own messages as the engine does.
void bind_text(nb::module_& module) {
  using Text = const std::string&;
  module.def("tidy", [](Text text) { return tidy(text); });
  module.def("name_key", [](Text text) { return name_key(text); });
  module.def("printable", [](Text text) { return printable(text); });
  module.def("quoted", [](Text text) { return quote(text); });
  module.def("listed", &listed);
}

}  // namespace
}  // namespace stillfair::python

NB_MODULE(_core, module) {
  using namespace stillfair;
  using namespace stillfair::python;

  // A result that a script still holds at its exit may hold that script's own models in turn.
  nb::set_leak_warnings(false);
  supply_host();
  bind_error(module);
  bind_text(module);
  module.def("metric_names", &metric_names);
  module.def("own_metric_names", [](const std::string& name) {
    Texts names;
    for (const Property& each : properties_named(name)) names.push_back(each.name);
    return names;
  });
  module.def("needs_truth", [](const std::string& metric) {
    return std::ranges::any_of(properties_named(metric), &Property::needs_truth);
  });
  module.def("active_isa", [] { return std::string(name_of(active_isa())); });
  module.def("use_isa", [](const std::string& name) { use_isa(name); });
  module.def("supported_isas", [] {
    Texts names;
    for (const Isa isa : supported_isas()) names.emplace_back(name_of(isa));
    return names;
  });

  for (const auto bind : {bind_tables, bind_delimited, bind_request, bind_model_files, bind_models,
                          bind_results, bind_records, bind_monitor, bind_prospect, bind_explain,
                          bind_label, bind_queries, bind_repair, bind_spark}) {
    bind(module);
  }
}
