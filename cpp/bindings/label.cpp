#include "tasks/label.hpp"

#include "bindings.hpp"

namespace stillfair::python {

void bind_label(nb::module_& module) {
  module.def("label", [](Request request, std::uint64_t labels, const nb::callable& has_column) {
    const InterruptibleCall call;
    return label(std::move(request), labels, [&](const ColumnName& column, const Wanted& others) {
      const nb::gil_scoped_acquire gil;
      return nb::cast<bool>(has_column(column, others.columns, others.missing));
    });
  });
}

}  // namespace stillfair::python
