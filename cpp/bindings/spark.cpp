#include "base/packed.hpp"
#include "bindings.hpp"
#include "models.hpp"
#include "stats/reading.hpp"
#include "tasks/scan_part.hpp"

namespace stillfair::python {

nb::object job_of(const Inputs& inputs, const Texts& recipes) {
  const std::string bytes =
      packed(inputs.spec, inputs.perturbed, inputs.by_sample, inputs.more_columns,
             inputs.other_groups, inputs.other_known_groups, recipes);
  return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()), state_of(inputs.decisions));
}

void bind_spark(nb::module_& module) {
  module.def("scan_part", [](nb::handle opened, const nb::tuple& job, unsigned threads) {
    const auto whole = nb::cast<nb::bytes>(job[0]);
    std::string_view bytes(whole.c_str(), whole.size());
    const Inputs inputs{unpack<Spec>(bytes),
                        decisions_from(job[1]),
                        threads,
                        unpack<bool>(bytes),
                        unpack<bool>(bytes),
                        unpack<std::vector<ColumnName>>(bytes),
                        unpack<std::vector<ColumnName>>(bytes),
                        unpack<std::vector<ColumnName>>(bytes)};
    const std::unique_ptr<Table> table = table_from(opened);
    const std::string part = [&] {
      const InterruptibleCall call;
      return scan_part(*table, with_measures(inputs), unpack<Texts>(bytes));
    }();
    return nb::bytes(part.data(), part.size());
  });
}

}  // namespace stillfair::python
