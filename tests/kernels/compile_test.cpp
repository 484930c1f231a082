// Every kernel that the GPU back end can ask for goes through NVRTC, which needs no card.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <mutex>

#include "backend/cuda/variant.hpp"
#include "core/parallel.hpp"
#include "kleene/error.hpp"
#include "kleene/query.hpp"
#include "runtime/compiler.hpp"
#include "support/test_graph.hpp"

namespace kleene::cuda {
namespace {

std::vector<Variant> every_variant() {
  std::vector<Variant> variants;
  for (const Shape shape : {Shape::grid, Shape::lanes, Shape::block}) {
    for (int values = 0; values <= static_cast<int>(ValueKind::real); ++values) {
      for (int weights = 0; weights <= static_cast<int>(WeightType::f64); ++weights) {
        for (unsigned flags = 0; flags < 6; ++flags) {
          const Variant variant = {shape,
                                   static_cast<ValueKind>(values),
                                   static_cast<WeightType>(weights),
                                   (flags & 1U) != 0,
                                   flags >= 2,
                                   flags >= 4};
          if (is_valid(variant)) variants.push_back(variant);
        }
      }
    }
  }
  return variants;
}

/// The compiler's complaints, if any. A virtual architecture stops at PTX.
std::string compile_all(const std::vector<KernelSource>& sources, std::string_view architecture) {
  std::mutex mutex;
  std::string log;
  parallel_for(sources.size(), 1, 0, [&](std::uint64_t index, std::uint64_t /*end*/) {
    try {
      Telemetry telemetry;
      if (architecture.starts_with("compute_")) {
        compile_to_ptx(sources[index], architecture);
      } else {
        runtime::compile_to_cubin(sources[index], architecture, telemetry);
      }
    } catch (const InputError& error) {
      const std::scoped_lock lock(mutex);
      log += sources[index].text + error.what();
    }
  });
  return log;
}

/// Optimising takes most of the time and finds no fault in the source.
std::vector<KernelSource> unoptimised(std::vector<KernelSource> sources) {
  for (KernelSource& source : sources) source.options.emplace_back("-G");
  return sources;
}

TEST(Kernels, EveryVariantCompiles) {
  std::vector<KernelSource> sources;
  for (const Variant& variant : every_variant()) sources.push_back(traversal_source(variant));
  EXPECT_EQ(compile_all(unoptimised(sources), "compute_90"), "");
}

TEST(Kernels, EachKindAssembles) {
  std::vector<KernelSource> sources = {
      drain_source(4),    drain_source(8),          dense_source(4),
      dense_source(8),    components_source(false), components_source(true),
      sets_source(false), sets_source(true),        sort_source()};
  for (const Variant& variant : every_variant()) {
    const bool extreme = variant.values == ValueKind::bit || variant.values == ValueKind::real;
    if (extreme && variant.patterned && variant.wide_offsets) {
      sources.push_back(traversal_source(variant));
    }
  }
  EXPECT_EQ(compile_all(unoptimised(sources), "sm_90"), "");
}

TEST(Kernels, EachFormOfRulesCompiles) {
  const std::string key = "param k = 2 state x: i64 = min seed x = 1 rule dst.x <- ";
  const std::string cell =
      "state c: i64 = flat state m: bits = or seed c = 1 rule dst.m <- src.m | 1 ";
  std::string long_code = cell;
  for (int k = 2; k < 40; ++k) long_code += fmt::format("rule dst.c <- src.c * {} ", k);
  struct Form {
    std::string text;
    Shape shape;
    bool restricted;
  };
  // No word of an edge, a small one, a float, a table, too much to inline, and two kinds of cell.
  const std::vector<Form> forms{
      {key + "src.x * k", Shape::block, false},
      {key + "max(src.x, edge.weight)", Shape::lanes, false},
      {key + "src.x if src.x <= edge.weight / 3.0", Shape::grid, false},
      {key + "i64(src.x * (edge.weight / 3.0) + edge.weight / 7.0)", Shape::lanes, true},
      {key + "src.x / 3 + src.x / 5 + src.x / 7 + src.x / k", Shape::grid, true},
      {long_code, Shape::grid, false},
      {cell + "rule dst.c <- src.c + edge.weight + dst.n", Shape::block, true}};
  const Graph graph = test::parse_graph("0>1:2 1>2:5 2>0:9").graph();
  std::vector<KernelSource> sources;
  for (const auto& [text, shape, restricted] : forms) {
    Request request{.sources = {0},
                    .direction = Direction::undirected,
                    .overrides = {.shape = shape},
                    .rules = Rules(text).with_nodes({{"n", std::vector<std::int64_t>{4, 0, 1}}})};
    if (restricted) request.restrictions.avoid = {{1}};
    sources.push_back({.text = emit_kernel(graph, request, KernelForm::cuda), .options = {"-G"}});
    EXPECT_NE(sources.back().text.find("UserRules<"), std::string::npos) << text;
  }
  EXPECT_EQ(compile_all(sources, "sm_90"), "");
}

TEST(Kernels, EachShapeCompilesForTheOldestArchitecture) {
  EXPECT_EQ(compile_all({traversal_source({.shape = Shape::grid}),
                         traversal_source({.shape = Shape::lanes, .values = ValueKind::narrow16}),
                         traversal_source({.shape = Shape::block, .values = ValueKind::narrow32}),
                         sets_source(true)},
                        "sm_75"),
            "");
}

}  // namespace
}  // namespace kleene::cuda
