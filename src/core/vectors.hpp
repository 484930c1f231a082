#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace kleene {

template <class T>
void append(std::vector<T>& items, std::span<const T> more) {
  items.insert(items.end(), more.begin(), more.end());
}

/// Part of a column of an answer. A column that the answer does not fill stays empty.
template <class T>
std::span<const T> slice(const std::vector<T>& column, std::size_t first, std::size_t count) {
  return column.empty() ? std::span<const T>() : std::span(column).subspan(first, count);
}

template <class T>
void sort_unique(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace kleene
