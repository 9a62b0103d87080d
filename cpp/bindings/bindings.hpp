#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "data/table.hpp"

namespace stillfair::python {

namespace nb = nanobind;
using namespace nb::literals;

// Releases the GIL for a call, and lets Ctrl-C stop it at its next check_interrupt().
struct InterruptibleCall {
  InterruptScope scope{[] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }};
  nb::gil_scoped_release release;
};
using Interruptible = nb::call_guard<InterruptibleCall>;

// Keeps a Python object alive, and may be dropped without the GIL.
using Held = std::shared_ptr<const void>;
Held hold(nb::handle object);
inline nb::handle held(const Held& object) { return static_cast<const PyObject*>(object.get()); }

template <typename T>
using VectorIn = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <typename T>
using VectorOut = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

template <typename T>
std::span<const T> span_of(const VectorIn<T>& array) {
  return {array.data(), array.size()};
}

using Gil = nb::gil_scoped_acquire;

// Hands the values to NumPy without a copy. Needs the GIL.
template <typename T>
VectorOut<T> to_numpy(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return {owned->data(), {owned->size()}, owner};
}

template <typename T>
T as_bound(T);
template <typename T>
std::optional<T> as_bound(Omitted<T>);

// Makes each of its fields an attribute.
template <typename T>
nb::class_<T> bind_fields(nb::handle scope, const char* name) {
  nb::class_<T> bound(scope, name);
  T example{};
  for_each_field(example, [&](std::string_view field, auto& own) {
    using Field = decltype(as_bound(own));
    Field& member = own;
    const auto offset = reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&example);
    const auto in = [offset](T& value) -> Field& {
      return *reinterpret_cast<Field*>(reinterpret_cast<char*>(&value) + offset);
    };
    bound.def_prop_rw(std::string(field).c_str(), in,
                      [in](T& value, Field given) { in(value) = std::move(given); });
  });
  return bound.def(nb::init<>());
}

// How an array that the engine has not made yet crosses. Python calls it for the list.
struct Deferred {
  Json array;
};

// These cross by value. Each needs the GIL, and `from_python` is false for another type.
// Text may hold bytes that are no UTF-8, as Python's paths do.
bool from_python(nb::handle object, std::string& text);
nb::object to_python(const std::string& text);
bool from_python(nb::handle object, std::filesystem::path& path);
nb::object to_python(const std::filesystem::path& path);
bool from_python(nb::handle object, Json& json);
nb::object to_python(const Json& json);
// A str with `values` stands for an array.
bool from_python(nb::handle object, ColumnName& name);
nb::object to_python(const ColumnName& name);
// Any array with Arrow's C interface.
bool from_python(nb::handle object, Column& column);
// A read-only NumPy array.
nb::object to_python(const Numbers& numbers);
// A Batch of the package's tables.
bool from_python(nb::handle object, std::shared_ptr<const Batch>& batch);
nb::object to_python(const Batch& batch);
inline nb::object to_python(const std::shared_ptr<const Batch>& batch) { return to_python(*batch); }

// Of what `data_of` in the package returns, and of the table that this opens.
Data data_from(nb::handle opener);
std::unique_ptr<Table> table_from(nb::handle opened);
// Of None, or of a function that outlives the result.
std::function<std::string(std::size_t)> row_namer(nb::handle where);
// For Spark's executors: what scan_part() needs, in a form that pickles.
nb::object job_of(const Inputs& inputs, const Texts& recipes);

}  // namespace stillfair::python

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define STILLFAIR_CROSSES_AS(Type, python_name)                                 \
  template <>                                                                   \
  struct nanobind::detail::type_caster<Type> {                                  \
    NB_TYPE_CASTER(Type, const_name(python_name))                               \
    template <typename Same = Type>                                             \
    bool from_python(handle object, std::uint32_t, cleanup_list*) {             \
      return stillfair::python::from_python(object, static_cast<Same&>(value)); \
    }                                                                           \
    template <typename Same>                                                    \
    static handle from_cpp(const Same& given, rv_policy, cleanup_list*)         \
      requires(!std::is_pointer_v<Same>)                                        \
    {                                                                           \
      return stillfair::python::to_python(given).release();                     \
    }                                                                           \
  };
// NOLINTEND(bugprone-macro-parentheses)

STILLFAIR_CROSSES_AS(std::string, "str")
STILLFAIR_CROSSES_AS(std::filesystem::path, "pathlib.Path")
STILLFAIR_CROSSES_AS(stillfair::Json, "typing.Any")
STILLFAIR_CROSSES_AS(stillfair::ColumnName, "str")
STILLFAIR_CROSSES_AS(stillfair::Column, "object")
STILLFAIR_CROSSES_AS(stillfair::Numbers, "numpy.typing.NDArray[typing.Any]")
STILLFAIR_CROSSES_AS(std::shared_ptr<const stillfair::Batch>, "typing.Any")
