#include "convert.hpp"

#include <unistd.h>

#include "kleene/error.hpp"

namespace kleene::python {
namespace {

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace

GilReleased::~GilReleased() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python is ending the thread with `pthread_exit`, which may not unwind a destructor.
    for (;;) pause();
  }
}

std::vector<std::uint32_t> numbers_of(nb::handle packed) {
  if (!nb::isinstance<nb::bytes>(packed)) {
    const auto items = span_of<std::uint32_t>(packed);
    return {items.begin(), items.end()};
  }
  const auto bytes = nb::borrow<nb::bytes>(packed);
  std::vector<std::uint32_t> numbers(bytes.size() / sizeof(std::uint32_t));
  std::copy_n(bytes.c_str(), std::span(numbers).size_bytes(),
              reinterpret_cast<char*>(numbers.data()));
  return numbers;
}

JoinedTexts::JoinedTexts(nb::handle items) {
  constexpr Py_ssize_t lead = 16;
  PyObject* const list = items.ptr();
  offsets.reserve(static_cast<std::size_t>(PySequence_Fast_GET_SIZE(list)) + 1);
  offsets.push_back(0);
  for (Py_ssize_t row = 0; row < PySequence_Fast_GET_SIZE(list); ++row) {
    if (row + lead < PySequence_Fast_GET_SIZE(list)) {
      const auto* coming = reinterpret_cast<char*>(PySequence_Fast_GET_ITEM(list, row + lead));
      __builtin_prefetch(coming);
      __builtin_prefetch(coming + sizeof(PyASCIIObject));
    }
    if (!append_text(nb::borrow(PySequence_Fast_GET_ITEM(list, row)), bytes) && !other) other = row;
    offsets.push_back(std::ssize(bytes));
  }
}

nb::object error_type(const char* name) {
  return nb::module_::import_("kleene._errors").attr(name);
}

ColumnView column_of(nb::handle column) {
  if (nb::isinstance<nb::tuple>(column)) {
    const auto bytes = span_of<std::uint8_t>(column[1]);
    return TextColumn{span_of<std::int64_t>(column[0]),
                      reinterpret_cast<const char*>(bytes.data())};
  }
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(column, false);
  const auto as = [&]<class T>(T) {
    return std::span(static_cast<const T*>(array.data()), array.size());
  };
  if (array.dtype() == nb::dtype<std::int32_t>()) return as(std::int32_t{});
  if (array.dtype() == nb::dtype<std::int64_t>()) return as(std::int64_t{});
  if (array.dtype() == nb::dtype<double>()) return as(double{});
  throw nb::type_error("a column must hold int32, int64 or float64");
}

bool append_text(nb::handle item, std::string& text) {
  PyObject* const object = item.ptr();
  if (PyBytes_Check(object)) {
    text.append(PyBytes_AS_STRING(object), static_cast<std::size_t>(PyBytes_GET_SIZE(object)));
  } else if (PyUnicode_Check(object)) {
    Py_ssize_t size = 0;
    if (const char* bytes = PyUnicode_AsUTF8AndSize(object, &size)) {
      text.append(bytes, static_cast<std::size_t>(size));
    } else {
      PyErr_Clear();
      append_text(checked(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape")), text);
    }
  } else if (std::int64_t integer = 0; PyLong_CheckExact(object) && nb::try_cast(item, integer)) {
    text += std::to_string(integer);
  } else if (PyObject* index = PyBool_Check(object) ? nullptr : PyNumber_Index(object)) {
    append_text(nb::str(nb::steal(index)), text);
  } else {
    PyErr_Clear();
    return false;
  }
  return true;
}

std::string text_of(nb::handle item, std::string_view what) {
  std::string text;
  if (append_text(item, text)) return text;
  constexpr std::size_t most_shown = 60;
  throw InputError(std::string(what) + " must be a string or an integer, not " +
                   std::string(nb::repr(item).c_str()).substr(0, most_shown));
}

nb::object str_of(std::string_view text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

nb::capsule keep(std::shared_ptr<void> owner) {
  using Owner = std::shared_ptr<void>;
  return {new Owner(std::move(owner)),
          [](void* held) noexcept { delete static_cast<Owner*>(held); }};
}

nb::object numpy_of(void* items, std::span<const std::size_t> shape, nb::dlpack::dtype type,
                    nb::handle owner, const std::int64_t* strides) {
  nb::object array =
      nb::ndarray<nb::numpy>(items, shape.size(), shape.data(), owner, strides, type).cast();
  if (type != nb::dtype<std::int64_t>()) return array;
  // nanobind gives `longlong`, which NumPy holds apart from its own `int64`.
  static const nb::handle int64 = nb::module_::import_("numpy").attr("dtype")("int64").release();
  return array.attr("view")(int64);
}

std::size_t place_among(nb::handle name, std::span<const std::string_view> names,
                        std::string_view what) {
  std::string text;
  append_text(name, text);
  if (const auto found = std::ranges::find(names, text); found != names.end()) {
    return static_cast<std::size_t>(found - names.begin());
  }
  std::string message = std::string(what) + " must be one of ";
  for (const std::string_view known : names) message.append(known).append(", ");
  throw InputError(message + "not " + nb::repr(name).c_str());
}

}  // namespace kleene::python
