#include "engine/device_set.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "kleene/error.hpp"
#include "plan/figures.hpp"
#include "runtime/devices.hpp"
#include "runtime/kernel_cache.hpp"

namespace kleene {
namespace {

std::optional<int> cuda_ordinal(std::string_view name) {
  constexpr std::string_view prefix = "cuda:";
  if (name == "cuda") return 0;
  if (!name.starts_with(prefix)) return std::nullopt;
  int ordinal = -1;
  const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), ordinal);
  return end == name.end() && ordinal >= 0 ? std::optional(ordinal) : std::nullopt;
}

std::shared_ptr<Device> open_cpu(const EngineOptions& options) {
  return std::make_shared<Device>([threads = options.threads] { return make_cpu_backend(threads); },
                                  options.memory_bytes, options.threads);
}

std::shared_ptr<Device> open_cuda(int ordinal, const EngineOptions& options) {
  return std::make_shared<Device>([ordinal] { return make_cuda_backend(ordinal); },
                                  options.memory_bytes, options.threads);
}

/// Which kernel will be needed is not known yet, so any cached one is taken for a good sign.
double compile_ns() {
  std::error_code error;
  const bool cold = std::filesystem::is_empty(runtime::cache_folder() / "kernels", error) || error;
  return cold ? start_figures.cold_compile_ns : start_figures.warm_compile_ns;
}

/// A kernel's own key needs the driver, so an empty entry stands for all kernels of some rules.
runtime::Digest mark_of(std::string_view generated) {
  return runtime::digest_of(std::array{std::as_bytes(std::span(generated))});
}

}  // namespace

bool DeviceSet::has_compiled(std::string_view generated) {
  const std::lock_guard lock(compiled_mutex_);
  return compiled_.contains(generated) || runtime::KernelCache().load(mark_of(generated));
}

void DeviceSet::note_compiled(std::string_view generated) {
  const std::lock_guard lock(compiled_mutex_);
  if (generated.empty() || !compiled_.emplace(generated).second) return;
  runtime::KernelCache().store(mark_of(generated), {});
}

std::unique_ptr<Backend> DeviceSet::open_first_gpu() {
  auto gpu = make_cuda_backend(0);
  if (!runtime::compiler_installed(gpu->info())) throw DeviceError("no NVRTC for this GPU");
  return gpu;
}

DeviceSet::DeviceSet(const EngineOptions& options, Device::Opener open_gpu)
    : options_(options), open_gpu_(std::move(open_gpu)) {
  if (options.device == "auto") {
    cpu_ = open_cpu(options);
  } else if (options.device == "cpu") {
    asked_ = open_cpu(options);
  } else if (const std::optional<int> ordinal = cuda_ordinal(options.device)) {
    asked_ = open_cuda(*ordinal, options);
  } else {
    throw InputError(
        fmt::format("unknown device '{}': expected auto, cpu, cuda or cuda:N", options.device));
  }
}

Device* DeviceSet::gpu() {
  gpu_tried_.run([&] {
    // Whatever keeps a GPU from starting, its memory being full included, leaves the CPU.
    try {
      gpu_ = std::make_shared<Device>(open_gpu_, options_.memory_bytes, options_.threads);
      gpu_started_ = true;
    } catch (const Error&) {
      gpu_failed_ = true;
    }
  });
  return gpu_failed_ ? nullptr : gpu_.get();
}

unsigned DeviceSet::gpu_processors() const {
  return gpu_started_ ? gpu_->info().processors : start_figures.processors;
}

DeviceChoice DeviceSet::choose(const DeviceCosts& costs, Report& report) {
  if (asked_) {
    if (asked_->info().kind == DeviceKind::cuda) note_compiled(costs.generated);
    return {asked_.get(), "as asked"};
  }
  constexpr std::string_view no_gpu = "no GPU works";
  if (gpu_failed_) return {cpu_.get(), no_gpu};
  DeviceChoice choice{cpu_.get(), "it is faster on so little work", costs.cpu_ns, costs.gpu_ns};
  if (costs.cpu_ns <= costs.gpu_ns) return choice;

  choice.reason = "the work does not repay getting a GPU ready";
  const auto repays = [&](double more_ns) {
    choice.gpu_ns += more_ns;
    return costs.cpu_ns + costs.regret_ns > choice.gpu_ns;
  };
  if (!repays(static_cast<double>(costs.upload_bytes) * cuda_figures.upload_ns)) return choice;
  if (!gpu_started_) {
    // In this order, so that a short job never looks at the disk.
    if (!repays(start_figures.warm_compile_ns)) return choice;
    if (!repays(runtime::context_active(0) ? 0 : start_figures.context_ns)) return choice;
    if (costs.generated.empty() && !repays(compile_ns() - start_figures.warm_compile_ns))
      return choice;
  }
  if (!costs.generated.empty() && !has_compiled(costs.generated) &&
      !repays(start_figures.cold_compile_ns)) {
    choice.reason = "the work does not repay compiling these rules";
    return choice;
  }
  const Stopwatch starting;
  Device* device = gpu();
  report.prepare_ms += starting.ms();
  if (device == nullptr) return {cpu_.get(), no_gpu};
  note_compiled(costs.generated);
  return {device, "the work repays it", choice.cpu_ns, choice.gpu_ns};
}

}  // namespace kleene
