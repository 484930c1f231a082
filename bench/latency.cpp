// Fixed costs: a small query, a cache hit and a compile.
#include <cstdlib>
#include <filesystem>

#include "core/stopwatch.hpp"
#include "kleene/error.hpp"
#include "kleene/generate.hpp"
#include "kleene/pipeline.hpp"
#include "median.hpp"
#include "verify.hpp"
#include "workload.hpp"
#include "works.hpp"

namespace kleene::bench {
namespace {

constexpr const char* small_graph = "urand10";
constexpr std::size_t calls = 2000;

Request hops_from(NodeId source) {
  return {.analysis = Analysis::hops, .sources = {source}, .output = Output::summary};
}

void time_calls(Engine& engine, std::string work, std::size_t distinct, const Settings& settings) {
  const GeneratedGraph small = generate(small_graph, settings.seed);
  Figure figure{small_graph, std::move(work)};
  figure.add_preparation(engine.prepare(small.graph, hops_from(0)));
  std::vector<double> samples;
  for (std::size_t place = 0; place < distinct; ++place) {
    Request request = hops_from(small.sources[place]);
    request.overrides = settings.overrides;
    const Summary expected = solve_serially(small.graph, {.from = request.sources}, Analysis::hops);
    for (std::size_t call = 0; call < calls / distinct; ++call) {
      const Stopwatch timer;
      const Answer answer = engine.run(small.graph, request);
      samples.push_back(timer.ms());
      require_same(answer.summaries.at(0), expected, place, "the serial solver");
      figure.report = answer.report;
    }
  }
  figure.ms = median(samples);
  publish(figure, settings);
}

/// Points the kernel cache at an empty folder for as long as it lives.
class EmptyCache {
 public:
  EmptyCache() {
    if (const char* set = std::getenv(variable)) earlier_ = set;
    if (mkdtemp(folder_.data()) == nullptr) throw InputError("cannot create " + folder_);
    setenv(variable, folder_.c_str(), 1);
  }
  EmptyCache(const EmptyCache&) = delete;
  EmptyCache& operator=(const EmptyCache&) = delete;
  ~EmptyCache() {
    setenv(variable, earlier_.c_str(), 1);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  static constexpr const char* variable = "KLEENE_CACHE_DIR";
  std::string folder_ = std::filesystem::temp_directory_path() / "kleene-bench-XXXXXX";
  std::string earlier_;
};

void require_gpu(const Settings& settings) {
  if (!settings.engine.device.starts_with("cuda"))
    throw InputError("this work needs --device cuda");
}

}  // namespace

void time_small_query(Bench& bench) { time_calls(bench.engine, "small-query", 16, bench.settings); }

void time_cache_hit(Bench& bench) {
  EngineOptions options = bench.settings.engine;
  options.result_cache = true;
  Engine caching(options);
  time_calls(caching, "cache-hit", 1, bench.settings);
}

void time_pipeline_hit(Bench& bench) {
  require_gpu(bench.settings);
  const Pipeline pipeline({R"(extern "C" __global__ void negate(const int* in, int* out) {
                                out[threadIdx.x] = -in[threadIdx.x];
                              })"},
                          {.pure = true});
  const std::vector<int> numbers(256, 7);
  const Stage stage{pipeline.kernel("negate"), {1}, {256}};
  const KernelInput input{std::as_bytes(std::span(numbers))};
  const KernelOutput output{input.bytes.size()};
  const KernelCall call{{&stage, 1}, {&input, 1}, {&output, 1}};

  std::vector<std::vector<std::byte>> outputs;
  std::vector<double> samples;
  while (samples.size() < calls) {
    const Stopwatch timer;
    pipeline.run(call, outputs);
    samples.push_back(timer.ms());
    if (std::ranges::count(view_as<int>(outputs.at(0)), -7) != std::ssize(numbers)) {
      throw Error("WRONG ANSWER from the pipeline");
    }
  }
  publish({.graph = "-", .work = "pipeline-hit", .ms = median(samples), .report = {"cuda:0"}},
          bench.settings);
}

void time_compiles(Bench& bench) {
  require_gpu(bench.settings);
  const Graph graph = generate(small_graph).graph;
  Request request = hops_from(0);
  request.overrides.shape = bench.settings.overrides.shape.value_or(Shape::grid);
  const EmptyCache cache;
  const auto time = [&](const char* work) {
    const Report report = Engine(bench.settings.engine).run(graph, request).report;
    publish(
        {.graph = small_graph, .work = work, .ms = report.telemetry.compile_ms, .report = report},
        bench.settings);
  };
  time("cold-compile");
  time("warm-compile");
  request.rules = Rules("state w: f64 = max  seed w = inf  rule dst.w <- min(src.w, edge.weight)");
  time("keyed-compile");
  request.rules = Rules(
      "state m: bits = or  seed m = 255  rule dst.m <- src.m & edge.weight "
      "state c: i64 = flat  seed c = 0  rule dst.c <- src.c + edge.weight");
  time("cells-compile");
}

}  // namespace kleene::bench
