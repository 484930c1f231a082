// The container of a `.kg` file: a header, then checksummed arrays. docs/files.md has the layout.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/array.hpp"
#include "portable/types.hpp"

namespace kleene {

inline constexpr std::string_view saved_graph_magic = "\x89KLEENE\n";

/// As stored in the file.
enum class ItemType : u32 { absent, text, unsigned8, unsigned32, unsigned64, signed64, real64 };

template <class T>
constexpr ItemType item_type() {
  if (std::is_same_v<T, char>) return ItemType::text;
  if (std::is_same_v<T, u8>) return ItemType::unsigned8;
  if (std::is_same_v<T, u32>) return ItemType::unsigned32;
  if (std::is_same_v<T, u64>) return ItemType::unsigned64;
  return std::is_same_v<T, i64> ? ItemType::signed64 : ItemType::real64;
}

class ArrayWriter {
 public:
  explicit ArrayWriter(std::function<void(std::string_view)> put);

  template <class T>
  void write(std::span<const T> items) {
    write(item_type<T>(), {reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  }
  void write_absent() { write(ItemType::absent, {}); }

 private:
  void write(ItemType type, std::string_view bytes);

  std::function<void(std::string_view)> put_;
  u32 written_ = 0;
};

/// Hands out the arrays in order, in place, each only once its checksum has been checked.
/// Its `InputError`s do not name the file.
class ArrayReader {
 public:
  ArrayReader(Array<const char> file, unsigned threads);

  ItemType next_type() const;
  template <class T>
  Array<const T> read() {
    const std::string_view bytes = read(item_type<T>(), sizeof(T));
    return {{reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)}, file_.owner()};
  }
  void read_absent() { read(ItemType::absent, 1); }
  void expect_end() const;

 private:
  std::string_view read(ItemType type, std::size_t item_bytes);

  Array<const char> file_;
  std::string_view rest_;
  unsigned threads_;
  u32 read_ = 0;
};

/// Throws an `InputError` that calls the file damaged.
[[noreturn]] void fail_damaged(std::string_view how);

}  // namespace kleene
