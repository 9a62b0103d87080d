#include "bindings.hpp"
#include "data/arrow.hpp"

namespace stillfair::python {
namespace {

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

template <typename T>
const T& inside(nb::handle capsule, const char* name) {
  const void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return *static_cast<const T*>(pointer);
}

}  // namespace

Held hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* dropped) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            Py_DECREF(dropped);
          }};
}

bool from_python(nb::handle object, std::string& text) {
  if (!nb::isinstance<nb::str>(object)) return false;
  Py_ssize_t size = 0;
  if (const char* letters = PyUnicode_AsUTF8AndSize(object.ptr(), &size)) {
    return text.assign(letters, size), true;
  }
  PyErr_Clear();
  for (const char* errors : {"surrogateescape", "backslashreplace"}) {
    const auto bytes =
        nb::steal<nb::bytes>(PyUnicode_AsEncodedString(object.ptr(), nullptr, errors));
    if (bytes.is_valid()) return text.assign(bytes.c_str(), bytes.size()), true;
    PyErr_Clear();
  }
  return false;
}

nb::object to_python(const std::string& text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

bool from_python(nb::handle object, std::filesystem::path& path) {
  const nb::object place = nb::steal(PyOS_FSPath(object.ptr()));
  std::string text;
  if (!place.is_valid() || !from_python(place, text)) return PyErr_Clear(), false;
  return path = text, true;
}

nb::object to_python(const std::filesystem::path& path) {
  return nb::module_::import_("pathlib").attr("Path")(path.string());
}

bool from_python(nb::handle object, Json& json) {
  std::string text;
  std::int64_t whole = 0;
  std::uint64_t large = 0;
  double real = 0;
  json = nullptr;
  if (object.is_none()) return true;
  if (from_python(object, text)) return json = std::move(text), true;
  if (nb::isinstance<nb::bool_>(object)) return json = object.is(Py_True), true;
  if (nb::isinstance<nb::dict>(object)) {
    json = Json::Object();
    for (const auto [key, value] : nb::borrow<nb::dict>(object)) {
      if (!from_python(key, text) || !from_python(value, json.add(text, {}))) return false;
    }
    return true;
  }
  if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
    json = Json::Array();
    for (const nb::handle item : object) {
      if (!from_python(item, json.array().emplace_back())) return false;
    }
    return true;
  }
  if (nb::isinstance<Deferred>(object)) return json = nb::cast<Deferred&>(object).array, true;
  if (PyIndex_Check(object.ptr()) != 0) {
    if (nb::try_cast(object, whole)) return json = whole, true;
    if (nb::try_cast(object, large)) return json = large, true;
  }
  return nb::try_cast(object, real) && (json = real, true);
}

nb::object to_python(const Json& json) {
  using enum Json::Kind;
  if (json.kind() == null) return nb::none();
  if (json.kind() == boolean) return nb::bool_(json.boolean());
  if (json.kind() == real) return nb::float_(json.number());
  if (json.kind() == text) return to_python(json.text());
  if (json.kind() == whole) {
    return json.whole() < 0 ? nb::int_(static_cast<std::int64_t>(json.whole()))
                            : nb::int_(static_cast<std::uint64_t>(json.whole()));
  }
  if (json.is_deferred()) return nb::cast(Deferred{json});
  if (json.kind() == array) {
    nb::list items;
    for (const Json& item : json.array()) items.append(to_python(item));
    return items;
  }
  nb::dict members;
  for (const auto& [key, value] : json.object()) {
    // Many objects have the same few keys.
    PyObject* name = to_python(key).release().ptr();
    PyUnicode_InternInPlace(&name);
    members[nb::steal(name)] = to_python(value);
  }
  return members;
}

bool from_python(nb::handle object, ColumnName& name) {
  const bool is_array = PyUnicode_CheckExact(object.ptr()) == 0 && nb::hasattr(object, "values");
  name.array = is_array ? hold(object) : nullptr;
  return from_python(object, name.name);
}

nb::object to_python(const ColumnName& name) {
  return name.array ? nb::borrow(held(name.array)) : to_python(name.name);
}

bool from_python(nb::handle object, Column& column) {
  if (!nb::hasattr(object, "__arrow_c_array__")) return false;
  const nb::object capsules = object.attr("__arrow_c_array__")();
  column = column_of(inside<ArrowSchema>(capsules[0], "arrow_schema"),
                     inside<ArrowArray>(capsules[1], "arrow_array"), hold(capsules));
  return true;
}

nb::object to_python(const Numbers& numbers) {
  const nb::capsule owner(new Held(numbers.owner),
                          [](void* kept) noexcept { delete static_cast<Held*>(kept); });
  const auto array = [&]<typename Number>(std::span<Number> all) {
    return nb::cast(VectorOut<Number>(all.data(), {all.size()}, owner));
  };
  return std::visit(array, numbers.values);
}

}  // namespace stillfair::python
