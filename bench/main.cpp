#include <fmt/core.h>

#include <algorithm>

#include "workload.hpp"
#include "works.hpp"

namespace kleene::bench {
namespace {

/// A work that fails does not cost the figures of those after it.
template <class Run>
bool attempt(std::string_view what, Run run) {
  try {
    run();
    return true;
  } catch (const std::exception& error) {
    fmt::print("FAILED {}: {}\n", what, error.what());
    std::fflush(stdout);
    return false;
  }
}

void print_device(const EngineOptions& options) {
  for (const DeviceInfo& device : devices()) {
    if (device.kind == DeviceKind::cuda && options.device == "cpu") continue;
    fmt::print("# {} ({}, {} processors)\n", device.name, device.architecture, device.processors);
  }
}

bool run(const Settings& settings) {
  Engine engine(settings.engine);
  Bench bench{settings, engine};
  print_device(settings.engine);
  std::vector<Work> chosen;
  for (const std::string& name : settings.works) {
    chosen.push_back(*std::ranges::find(works(), name, &Work::name));
  }

  bool sound = true;
  for (const Work& work : chosen) {
    if (work.alone != nullptr) sound &= attempt(work.name, [&] { work.alone(bench); });
  }
  for (const std::string& name : settings.graphs) {
    Subject subject = Subject::load(name, settings);
    fmt::print("# {}: {} nodes, {} edges, loaded in {:.0f} ms\n", subject.name,
               subject.graph.node_count(), subject.graph.edge_count(), subject.load_ms);
    if (!settings.export_folder.empty()) subject.export_to(settings.export_folder);
    for (const Work& work : chosen) {
      if (work.on_graph != nullptr)
        sound &= attempt(work.name, [&] { work.on_graph(bench, subject); });
    }
  }
  return sound;
}

}  // namespace
}  // namespace kleene::bench

int main(int count, char** words) {
  // NVRTC keeps what it compiles in the driver's cache too, which would make a cold compile warm.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  using namespace kleene::bench;
  bool sound = true;
  const bool ran = attempt("benchmark", [&] {
    if (const auto settings = parse_settings(count, words)) sound = run(*settings);
  });
  return ran && sound ? 0 : 1;
}
