// kleene devices and tune.
#include <fmt/core.h>

#include "jobs.hpp"
#include "session.hpp"

namespace kleene::cli {

int list_devices(Session& /*session*/) {
  std::string text = "device\tname\tarchitecture\tprocessors\tmemory_bytes\n";
  for (const DeviceInfo& device : devices()) {
    text +=
        fmt::format("{}\t{}\t{}\t{}\t{}\n",
                    device.kind == DeviceKind::cpu ? "cpu" : fmt::format("cuda:{}", device.ordinal),
                    device.name, device.architecture, device.processors, device.memory_bytes);
  }
  write_text("-", text);
  return exit_complete;
}

int tune_passes(Session& session) {
  std::string text = "pass\tworkload\toff_ms\ton_ms\tspeedup\n";
  for (const PassMeasurement& measured : session.engine().tune(&session.watch().control())) {
    text += fmt::format("{}\t{}\t{:.3f}\t{:.3f}\t{:.2f}\n", measured.pass, measured.workload,
                        measured.off_ms, measured.on_ms, measured.off_ms / measured.on_ms);
  }
  write_text("-", text);
  return exit_complete;
}

}  // namespace kleene::cli
