#include <stillfair/tasks.hpp>

#include "base/files.hpp"
#include "bindings.hpp"
#include "records/tests.hpp"

namespace stillfair::python {

void bind_records(nb::module_& module) {
  module.def("is_of_one_test", [](const std::string& member) { return is_of_one_test(member); });
  module.def("audit", nb::overload_cast<Request>(&audit), Interruptible());
  module.def("check", nb::overload_cast<Request>(&check), Interruptible());
  module.def("verify", [](const Path& record, Request request, const nb::callable& reread) {
    const InterruptibleCall call;
    return verify(record, std::move(request), [&](const Json& reading) {
      const nb::gil_scoped_acquire gil;
      return nb::cast<Request>(reread(reading));
    });
  });
  module.def(
      "write_atomically",
      [](const Path& path, const nb::bytes& content) {
        const std::string_view bytes(content.c_str(), content.size());
        const InterruptibleCall call;
        write_atomically(path, bytes);
      },
      "path"_a, "content"_a);
}

}  // namespace stillfair::python
