#include "figure.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "kleene/error.hpp"

namespace kleene::bench {
namespace {

struct Target {
  std::string_view work;
  std::string_view graph;
  double ms;
  std::string_view peer{};
  double peer_ms = 0;
};

/// For one H100, as were the peers' figures. The CPU's ratios to its peers are in compare.py.
constexpr auto gpu_targets = std::to_array<Target>({
    {"hops-1", "kron22", 0.18, "BLEST", 0.365},
    {"hops-1", "urand22", 0.25, "BLEST", 0.50},
    {"hops-1", "road2048", 9, "BLEST", 18.6},
    {"distances-1", "kron22", 4, "GSWITCH", 8.4},
    {"distances-1", "urand22", 5, "ADDS", 12.7},
    {"distances-1", "road2048", 11, "ADDS", 22.5},
    {"hops-1024", "kron22", 18, "BLEST", 373},
    {"hops-1024", "urand22", 35, "BLEST", 515},
    {"hops-1024", "road2048", 450, "BLEST", 19100},
    {"distances-1024", "kron22", 1000, "GSWITCH", 8600},
    {"distances-1024", "urand22", 1500, "ADDS", 13000},
    {"distances-1024", "road2048", 2000, "ADDS", 23000},
    {"components", "kron22", 0.30, "Afforest", 0.35},
    {"components", "urand22", 0.40, "Afforest", 0.47},
    {"components", "road2048", 0.35, "Afforest", 0.46},
    {"small-query", "urand10", 0.030},
    {"pipeline-hit", "-", 0.001},
    {"cold-compile", "urand10", 2000},
    {"keyed-compile", "urand10", 2000},
    {"cells-compile", "urand10", 2000},
    {"warm-compile", "urand10", 20},
});

constexpr auto cpu_targets = std::to_array<Target>({
    {"small-query", "urand10", 0.030},
    {"cache-hit", "urand10", 0.001},
});

/// The most that a figure may be of its baseline; 0 if there is no target.
double ratio_target(const Figure& figure) {
  if (figure.baseline == "plain") {
    // A path for every query is more than a few, and has no target.
    if (figure.work.starts_with("paths")) return 0;
    // Targets and limits must save work, and a pattern is allowed its share for each of two states.
    if (figure.work.starts_with("targets") || figure.work.starts_with("limit")) return 1;
    return figure.work.starts_with("pattern") ? 3 : 1.5;
  }
  if (figure.baseline == "built-in" && figure.work.starts_with("rules-"))
    return figure.report.device == "cpu" ? 2 : 1.2;
  return figure.baseline == "best forced" ? 1.15 : 0;
}

const Target* target_of(const Figure& figure) {
  const bool gpu = figure.report.device.starts_with("cuda");
  for (const Target& target : gpu ? std::span<const Target>(gpu_targets) : cpu_targets) {
    if (target.work == figure.work && target.graph == figure.graph) return &target;
  }
  return nullptr;
}

/// The most that this process has held so far. `getrusage` would include its parent's.
std::uint64_t process_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  std::uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

std::string_view verdict(double found, double most) { return found <= most ? "met" : "MISSED"; }

void print(const Figure& figure, const Target* target) {
  const std::string time = fmt::format("{}{:.{}f}", figure.abandoned ? ">" : "", figure.ms,
                                       figure.ms < 0.1  ? 4
                                       : figure.ms < 10 ? 3
                                                        : 1);
  std::string line = fmt::format("{:<16} {:<16}{:>10} ms", figure.graph, figure.work, time);
  if (!figure.forced.empty()) line += fmt::format("  {:<12}", figure.forced);
  if (figure.baseline_ms > 0) {
    const double ratio = figure.ms / figure.baseline_ms;
    line += fmt::format("  {:.2f}x {}", ratio, figure.baseline);
    if (const double most = ratio_target(figure); most > 0) {
      line += fmt::format(", target {}x {}", most, verdict(ratio, most));
    }
  } else if (target != nullptr) {
    line += fmt::format("  target {} {}", target->ms, verdict(figure.ms, target->ms));
    if (target->peer_ms > 0) {
      line += fmt::format(", {:.1f}x as fast as {}", target->peer_ms / figure.ms, target->peer);
    }
  }
  if (figure.prepare_ms + figure.compile_ms + figure.upload_ms >= 1) {
    line += fmt::format("  (prepare {:.0f}, compile {:.0f}, upload {:.0f})", figure.prepare_ms,
                        figure.compile_ms, figure.upload_ms);
  }
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

}  // namespace

void Figure::add_preparation(const Report& untimed) {
  prepare_ms += untimed.prepare_ms;
  compile_ms += untimed.telemetry.compile_ms;
  upload_ms += untimed.telemetry.upload_ms;
}

void publish(const Figure& figure, const Settings& settings) {
  const Target* target = target_of(figure);
  print(figure, target);
  if (settings.json_path.empty()) return;

  const Report& report = figure.report;
  nlohmann::json line{{"graph", figure.graph},
                      {"work", figure.work},
                      {"device", report.device},
                      {"forced", figure.forced},
                      {"ms", figure.ms},
                      {"abandoned", figure.abandoned},
                      {"baseline", figure.baseline},
                      {"baseline_ms", figure.baseline_ms},
                      {"checksum", figure.checksum},
                      {"load_ms", figure.load_ms},
                      {"prepare_ms", figure.prepare_ms},
                      {"compile_ms", figure.compile_ms},
                      {"upload_ms", figure.upload_ms},
                      {"launches", report.telemetry.launches},
                      {"rounds", report.rounds()},
                      {"peak_bytes", report.telemetry.peak_bytes},
                      {"process_bytes", process_bytes()},
                      {"plan", report.decisions ? report.explain() : ""}};
  if (target != nullptr) {
    line["target_ms"] = target->ms;
    line["peer"] = target->peer;
    line["peer_ms"] = target->peer_ms;
  }
  std::ofstream file(settings.json_path, std::ios::app);
  if (!(file << line << std::endl)) throw InputError("cannot write " + settings.json_path);
}

}  // namespace kleene::bench
