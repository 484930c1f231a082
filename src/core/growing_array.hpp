#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "core/array.hpp"

namespace kleene {

/// Bytes that grow without being copied once they are large: their pages are mapped anew. So,
/// unlike a vector, growing never holds the contents twice, and spare room takes no memory.
class GrowingBytes {
 public:
  GrowingBytes() = default;
  GrowingBytes(GrowingBytes&& other) noexcept { *this = std::move(other); }
  GrowingBytes& operator=(GrowingBytes&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~GrowingBytes();

  void* data() const { return data_; }
  std::size_t capacity() const { return capacity_; }
  /// Throws `MemoryError`.
  void reserve(std::size_t bytes) {
    if (bytes > capacity_) grow(bytes);
  }

 private:
  void grow(std::size_t bytes);

  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Collects an `Array` whose length is not known beforehand.
template <class T>
class GrowingArray {
 public:
  std::size_t size() const { return size_; }
  T* data() const { return static_cast<T*>(bytes_.data()); }
  T& operator[](std::size_t i) const { return data()[i]; }
  std::span<const T> items() const { return {data(), size_}; }

  /// Whether `count` more items would leave the others where they are.
  bool has_room(std::size_t count) const {
    return (size_ + count) * sizeof(T) <= bytes_.capacity();
  }
  /// Returns the first of `count` new, uninitialised items.
  T* extend(std::size_t count) {
    bytes_.reserve((size_ + count) * sizeof(T));
    return data() + std::exchange(size_, size_ + count);
  }
  void push_back(T item) { *extend(1) = item; }
  template <class Range>
  void append(const Range& range) {
    std::copy(range.begin(), range.end(), extend(range.size()));
  }

  /// Keeps the memory.
  void clear() { size_ = 0; }
  /// Leaves this empty.
  Array<const T> finish() {
    const std::span<const T> all = items();
    size_ = 0;
    return {all, std::make_shared<GrowingBytes>(std::move(bytes_))};
  }

 private:
  GrowingBytes bytes_;
  std::size_t size_ = 0;
};

}  // namespace kleene
