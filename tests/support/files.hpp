#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "kleene/read.hpp"

namespace kleene::test {

using testing::HasSubstr;

/// A test with a folder of its own.
class FileTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& bytes) const;

  /// The file's edges, as `edges_of` lists them.
  std::string edges(const std::string& name, const std::string& bytes,
                    const ReadOptions& options = {}) const;
  /// The message with which the file is refused.
  std::string refusal(const std::string& name, const std::string& bytes,
                      const ReadOptions& options = {}) const;

 private:
  std::string folder_;
};

/// The message of the `InputError` that `step` throws, or "accepted".
std::string error_of(const std::function<void()>& step);

/// By input row, as in "a>b:3 b-calls>c:0.5".
std::string edges_of(const Graph& graph);
/// In node order, between spaces.
std::string ids_of(const Graph& graph);
/// A column's cells by input row, between spaces, with "-" for a missing number.
std::string attribute_of(const Graph& graph, const std::string& name);

std::string bytes_of(const std::string& path);
std::string gzipped(const std::string& text);

template <class T>
std::string raw(std::initializer_list<T> items) {
  return {reinterpret_cast<const char*>(items.begin()), items.size() * sizeof(T)};
}

}  // namespace kleene::test
