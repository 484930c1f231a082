#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace kleene {

/// Uninitialised, aligned to a cache line, and on huge pages if large. Throws `MemoryError`.
std::shared_ptr<void> allocate_bytes(std::size_t count, std::size_t item_bytes);

/// A span that shares ownership of its memory: an allocation, a mapped file or a caller's array.
template <class T>
class Array : public std::span<T> {
 public:
  Array() = default;
  Array(std::span<T> items, std::shared_ptr<const void> owner)
      : std::span<T>(items), owner_(std::move(owner)) {}

  /// Filled arrays are handed on as arrays of const.
  template <class Mutable>
  requires std::is_same_v<const Mutable, T> Array(const Array<Mutable>& other)  // NOLINT
      : Array(other, other.owner()) {}

  static Array uninitialised(std::size_t count) {
    auto memory = allocate_bytes(count, sizeof(T));
    const std::span<T> items(static_cast<T*>(memory.get()), count);
    return {items, std::move(memory)};
  }

  const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace kleene
