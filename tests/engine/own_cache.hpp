#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace kleene::test {

/// Points the cache at a folder of its own.
class OwnCache : public testing::Test {
 protected:
  void SetUp() override {
    if (const char* folder = std::getenv(variable)) previous_ = folder;
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    setenv(variable, folder_.c_str(), 1);
  }

  void TearDown() override {
    setenv(variable, previous_.c_str(), 1);
    std::filesystem::remove_all(folder_);
  }

 private:
  static constexpr const char* variable = "KLEENE_CACHE_DIR";
  std::string previous_;
  std::string folder_ = testing::TempDir() + "kleene-XXXXXX";
};

}  // namespace kleene::test
