// One test body for both back ends:
//
//     KLEENE_DEVICE_SUITE(Limits);
//     TEST_P(Limits, AreInclusive) { check(parse_graph("0>1"), request); }
//
// makes `Limits.AreInclusive/cpu` and `Limits.AreInclusive/cuda`.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kleene/engine.hpp"
#include "support/test_graph.hpp"

namespace kleene::test {

inline constexpr std::array analyses{Analysis::reach, Analysis::hops, Analysis::distances};
inline constexpr std::array directions{Direction::forward, Direction::reverse,
                                       Direction::undirected};
inline constexpr std::array outputs{Output::rows, Output::summary, Output::per_node, Output::count};
inline constexpr std::array shapes{Shape::grid, Shape::lanes, Shape::block};

/// The planners' own choice, then each shape forced.
std::vector<Overrides> each_shape();
/// Each shape with each topology forced.
std::vector<Overrides> each_shape_and_topology();
/// Each pass on, and off.
std::vector<Overrides> each_pass();

/// The request's analysis, size, direction, output and forced choices.
std::string describe(const Request& request);

/// Compares the part of two answers that belongs to `output`, and names the first difference.
/// Everything is exact but sums of floats, which the reference adds in another order.
testing::AssertionResult same_answer(const Answer& actual, const Answer& expected, Output output);

/// The path of a file under `KLEENE_TEST_DATA`, if that is set.
std::optional<std::string> test_data(const std::string& file);

/// Skips "cuda" on a machine without a card, or fails it if `KLEENE_REQUIRE_GPU` is 1.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// Shared by all tests of a device, so that kernels compile once. It has no result cache.
  static Engine& engine();

  /// Holds the answer against the reference, under each of `choices` in place of the request's own.
  static void check(const TestGraph& graph, const Request& request,
                    const std::vector<Overrides>& choices);
  static void check(const TestGraph& graph, const Request& request);
  /// The same for all four outputs.
  static void check_outputs(const TestGraph& graph, const Request& request,
                            const std::vector<Overrides>& choices);
};

}  // namespace kleene::test

/// For a fixture of your own, derived from `DeviceTest`.
#define KLEENE_ON_EACH_DEVICE(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values<std::string>("cpu", "cuda"), \
                           [](const auto& device) { return device.param; })

#define KLEENE_DEVICE_SUITE(Suite)          \
  using Suite = ::kleene::test::DeviceTest; \
  KLEENE_ON_EACH_DEVICE(Suite)
