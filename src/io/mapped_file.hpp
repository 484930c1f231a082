#pragma once

#include <string>

#include "core/array.hpp"

namespace kleene {

/// A whole file, mapped read-only for as long as any copy of the array lives.
Array<const char> map_file(const std::string& path);

/// A file of little-endian numbers. Throws an `InputError` if it ends within one.
Array<const char> map_items(const std::string& path, std::size_t item_bytes);

template <class T>
Array<const T> map_array(const std::string& path) {
  const Array<const char> bytes = map_items(path, sizeof(T));
  return {{reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)}, bytes.owner()};
}

}  // namespace kleene
