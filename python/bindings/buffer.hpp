#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "convert.hpp"

namespace kleene::python {

/// A column that grows by remapping its pages, so that no row is copied twice.
class Buffer {
 public:
  template <class T>
  void append(std::span<const T> items) {
    if (items.empty()) return;
    if (size_ + items.size_bytes() > capacity_) grow(size_ + items.size_bytes());
    std::memcpy(bytes_.get() + size_, items.data(), items.size_bytes());
    size_ += items.size_bytes();
  }

  template <class T>
  void push(T item) {
    append(std::span<const T>(&item, 1));
  }

  /// Hands the memory to a NumPy array. Needs the GIL.
  nb::object release(nb::dlpack::dtype type);

 private:
  struct Free {
    void operator()(void* bytes) const { std::free(bytes); }
  };

  /// Throws a `MemoryError` before the system would run out.
  void grow(std::size_t needed);
  void reallocate(std::size_t capacity);

  std::unique_ptr<std::byte, Free> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace kleene::python
