#include "runtime/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/stopwatch.hpp"
#include "runtime/embedded_headers.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/nvrtc.hpp"

namespace kleene {
namespace runtime {
namespace {

std::vector<std::string> options_for(const KernelSource& source, std::string_view architecture) {
  // Without contracted multiply-adds, floats round as they do on the CPU.
  std::vector<std::string> options{"-std=c++20", "-default-device", "--fmad=false",
                                   fmt::format("--gpu-architecture={}", architecture)};
  options.insert(options.end(), source.options.begin(), source.options.end());
  return options;
}

Digest key_of(const KernelSource& source, std::span<const std::string> options,
              const NvrtcFile& compiler) {
  std::vector<Bytes> parts;
  const auto add = [&](std::string_view text) { parts.push_back(std::as_bytes(std::span(text))); };
  add(compiler.fingerprint);
  add(source.name);
  add(source.text);
  for (const EmbeddedHeader& header : embedded_headers()) {
    add(header.name);
    add(header.text);
  }
  for (const std::string& option : options) add(option);
  return digest_of(parts);
}

/// The key cannot vouch for headers on disk, so a source that may include one is not cached.
bool may_read_files(const KernelSource& source) {
  for (const std::string& option : source.options) {
    if (option.starts_with("-I") || option.find("-include") != std::string::npos) return true;
  }
  // The embedded headers include only one another.
  const std::string_view text = source.text;
  for (auto at = text.find("include"); at != std::string_view::npos;
       at = text.find("include", at + 1)) {
    const auto before = text.find_last_not_of(" \t", at - 1);
    if (at == 0 || before == std::string_view::npos || text[before] != '#') continue;
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const bool embedded =
        std::ranges::any_of(embedded_headers(), [&](const EmbeddedHeader& header) {
          return line == fmt::format("include \"{}\"", header.name);
        });
    if (!embedded) return true;
  }
  return false;
}

}  // namespace

std::string compile_to_cubin(const KernelSource& source, std::string_view architecture,
                             Telemetry& telemetry) {
  const Stopwatch stopwatch;
  const NvrtcFile compiler = find_nvrtc(architecture);
  const std::vector<std::string> options = options_for(source, architecture);
  const KernelCache cache(may_read_files(source) ? std::filesystem::path() : cache_folder());
  const Digest key = key_of(source, options, compiler);
  std::optional<std::string> cubin = cache.load(key);
  if (cubin) {
    ++telemetry.kernel_cache_hits;
  } else {
    cubin = run_nvrtc(compiler, source, options, Emit::cubin);
    cache.store(key, *cubin);
  }
  telemetry.compile_ms += stopwatch.ms();
  return std::move(*cubin);
}

}  // namespace runtime

std::string compile_to_ptx(const KernelSource& source, std::string_view architecture) {
  if (source.language == Language::ptx) return source.text;
  return runtime::run_nvrtc(runtime::find_nvrtc(architecture), source,
                            runtime::options_for(source, architecture), runtime::Emit::ptx);
}

}  // namespace kleene
