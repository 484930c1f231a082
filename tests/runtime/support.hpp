#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "kleene/error.hpp"
#include "runtime/gpu.hpp"
#include "runtime/nvrtc.hpp"

namespace kleene::runtime {

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

template <class Exception>
auto throws(const char* message) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(message));
}

/// Sets an environment variable for a scope.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

/// Each test has an empty cache folder, so that none reads or fills the user's.
class CacheFolderTest : public testing::Test {
 protected:
  ~CacheFolderTest() override { std::filesystem::remove_all(folder); }

  static void skip_unless_required(const DeviceError& error) {
    const char* required = std::getenv("KLEENE_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }

  const std::filesystem::path folder =
      testing::TempDir() + "kleene-cache-" + std::to_string(getpid());
  const Variable cache_variable{"KLEENE_CACHE_DIR", folder};
};

class GpuTest : public CacheFolderTest {
 protected:
  void SetUp() override {
    try {
      gpu = std::make_shared<Gpu>(0);
      find_nvrtc(gpu->info().architecture);
    } catch (const DeviceError& error) {
      skip_unless_required(error);
    }
  }

  std::shared_ptr<Gpu> gpu;
  Telemetry telemetry;
};

}  // namespace kleene::runtime
