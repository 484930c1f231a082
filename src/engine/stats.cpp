#include <fmt/core.h>

#include "kleene/plan/names.hpp"
#include "kleene/report.hpp"

namespace kleene {

std::string Report::json(double load_ms) const {
  std::string text = fmt::format("{{\n  \"device\": \"{}\",\n", device);
  for (const auto& [name, ms] : {std::pair{"load", load_ms},
                                 {"prepare", prepare_ms},
                                 {"compile", telemetry.compile_ms},
                                 {"upload", telemetry.upload_ms},
                                 {"solve", solve_ms}}) {
    text += fmt::format("  \"{}_ms\": {:.3f},\n", name, ms);
  }
  for (const auto& [name, count] : {std::pair{"batches", batches},
                                    {"launches", telemetry.launches},
                                    {"graph_replays", telemetry.graph_replays},
                                    {"host_waits", telemetry.host_waits},
                                    {"rounds", rounds()},
                                    {"upload_bytes", telemetry.upload_bytes},
                                    {"readback_bytes", telemetry.readback_bytes},
                                    {"peak_bytes", telemetry.peak_bytes},
                                    {"kernel_cache_hits", telemetry.kernel_cache_hits},
                                    {"result_cache_hits", telemetry.result_cache_hits},
                                    {"useful_slots", telemetry.useful_slots},
                                    {"scheduled_slots", telemetry.scheduled_slots}}) {
    text += fmt::format("  \"{}\": {},\n", name, count);
  }
  text += "  \"rounds_by_topology\": {";
  for (unsigned topology = 0; topology < topology_count; ++topology) {
    text += fmt::format("{}\"{}\": {}", topology > 0 ? ", " : "", topology_names[topology],
                        telemetry.rounds_by_topology[topology]);
  }
  return text + "}\n}\n";
}

}  // namespace kleene
