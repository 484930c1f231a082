// Python's values as the library's, and back. All of this needs the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/table.hpp"

namespace nb = nanobind;

namespace kleene::python {

void bind_graph(nb::module_& module);
void bind_questions(nb::module_& module);
void bind_building(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_solving(nb::module_& module);
void bind_chunks(nb::module_& module);

template <class T>
using ArrayOf = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Valid while `array` lives, since nothing is converted.
template <class T>
std::span<const T> span_of(nb::handle array) {
  const auto view = nb::cast<ArrayOf<T>>(array, false);
  return {view.data(), view.size()};
}

/// Of `Packed` in _core.pyi: nodes or labels.
std::vector<std::uint32_t> numbers_of(nb::handle packed);
/// Packed cuts are three numbers each, of which the last may be this.
inline constexpr LabelId any_label = ~LabelId{0};

/// The texts of a list or a tuple, end to end.
struct JoinedTexts {
  explicit JoinedTexts(nb::handle items);
  TextColumn column() const { return {offsets, bytes.data()}; }

  std::vector<std::int64_t> offsets;
  std::string bytes;
  /// The place of the first item that is no text. Such items count as "".
  std::optional<std::size_t> other;
};

/// A class of _errors.py.
nb::object error_type(const char* name);

/// An array of int32, int64 or float64, or the offsets and bytes of texts.
ColumnView column_of(nb::handle column);

/// Appends a str, bytes or an integer. Bytes that are no UTF-8 pass through as Python's lone
/// surrogates. Returns false for any other object.
bool append_text(nb::handle item, std::string& text);
/// As `append_text`, but throws an `InputError` that says what `what` must be.
std::string text_of(nb::handle item, std::string_view what);
nb::object str_of(std::string_view text);

/// An object that holds `owner` until Python drops it.
nb::capsule keep(std::shared_ptr<void> owner);

/// A NumPy array over memory that `owner` keeps alive.
nb::object numpy_of(void* items, std::span<const std::size_t> shape, nb::dlpack::dtype type,
                    nb::handle owner, const std::int64_t* strides = nullptr);

/// A NumPy array that takes the items over.
template <class Items>
nb::object array_of(Items items) {
  using Given = typename Items::value_type;
  using Item = std::conditional_t<std::is_same_v<Given, char>, std::uint8_t, Given>;
  const auto held = std::make_shared<Items>(std::move(items));
  // An empty array still needs an address.
  static Given none{};
  Given* const first = held->empty() ? &none : held->data();
  return numpy_of(first, std::array{held->size()}, nb::dtype<Item>(), keep(held));
}

/// The place of `name` among `names`. Throws an `InputError` that lists them.
std::size_t place_among(nb::handle name, std::span<const std::string_view> names,
                        std::string_view what);

/// `names` are in the order of the enum.
template <class Enum>
Enum choose(nb::handle name, std::initializer_list<std::string_view> names, std::string_view what) {
  return static_cast<Enum>(place_among(name, names, what));
}

/// As nanobind's `gil_scoped_release`, which aborts the process if a daemon thread comes back
/// while the interpreter exits.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

template <class Work>
auto without_gil(Work work) {
  const GilReleased released;
  return work();
}

}  // namespace kleene::python
