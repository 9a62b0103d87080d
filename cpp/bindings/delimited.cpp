#include "data/delimited.hpp"

#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "base/text.hpp"
#include "bindings.hpp"

namespace stillfair::python {
namespace {

// Its offsets, its bytes, and whether those are all ASCII.
using TextBuffers = std::tuple<VectorOut<std::int32_t>, VectorOut<std::uint8_t>, bool>;

TextBuffers buffers_of(const TextColumn& column) {
  auto* owned = new TextColumn(column);
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<TextColumn*>(p); });
  return {{owned->offsets.get(), {owned->rows + 1}, owner},
          {owned->bytes.get(), {owned->text().size()}, owner},
          is_ascii(owned->text())};
}

}  // namespace

void bind_delimited(nb::module_& module) {
  nb::class_<DelimitedBlock>(module, "DelimitedBlock")
      .def_ro("rows", &DelimitedBlock::rows)
      .def_ro("used", &DelimitedBlock::used)
      .def_ro("ragged", &DelimitedBlock::ragged)
      .def_ro("may_have_lost_rows", &DelimitedBlock::may_have_lost_rows)
      .def("columns", [](const DelimitedBlock& block) {
        std::vector<TextBuffers> all(block.columns.size());
        std::ranges::transform(block.columns, all.begin(), buffers_of);
        return all;
      });

  nb::class_<DelimitedReader>(module, "DelimitedReader")
      .def(nb::init<char, std::size_t, std::vector<std::size_t>, unsigned>())
      .def(
          "read",
          [](DelimitedReader& reader, const VectorIn<std::uint8_t>& text, bool is_end,
             nb::handle where) {
            return reader.read({reinterpret_cast<const char*>(text.data()), text.size()}, is_end,
                               row_namer(where));
          },
          "text"_a, "is_end"_a, "where"_a.none(), Interruptible());
}

}  // namespace stillfair::python
