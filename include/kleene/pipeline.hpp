// Runs any CUDA C++ or PTX kernel: bytes in, bytes out. Every launch of the engine comes this way.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/telemetry.hpp"

namespace kleene {

namespace runtime {
class Gpu;
class PipelineState;
class Slot;
class Snapshot;
struct Function;
}  // namespace runtime

using Bytes = std::span<const std::byte>;

/// Stands for data that stays on the device. Two are equal only if they share one object.
using Identity = std::shared_ptr<const void>;

/// Looks for NVRTC in this folder before the usual ones. The variable `KLEENE_NVRTC` overrides it.
void add_nvrtc_folder(std::string path);

enum class Language { cuda, ptx };

struct KernelSource {
  std::string text{};
  Language language = Language::cuda;
  /// For NVRTC, after `-std=c++20 -default-device --fmad=false`.
  std::vector<std::string> options{};
  /// What messages call it.
  std::string name = "kernel.cu";
};

/// The PTX of a source for an architecture such as "sm_90". Needs NVRTC, but no GPU.
std::string compile_to_ptx(const KernelSource& source, std::string_view architecture);

/// From `Pipeline::kernel`; valid as long as that pipeline.
using Kernel = const runtime::Function*;

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

/// One launch.
struct Stage {
  Kernel kernel = nullptr;
  Extent grid{};
  Extent block{};
  unsigned shared_bytes = 0;
  /// All blocks are resident at once, so they may wait for one another.
  bool cooperative = false;
};

enum class Passing {
  /// The bytes are the parameter itself. For inputs only.
  value,
  /// The parameter points to device memory, copied to or from the host.
  copied,
  /// The parameter points to pinned host memory: quicker for a few bytes that are touched once.
  mapped,
};

struct KernelInput {
  Bytes bytes{};
  Passing passing = Passing::copied;
};

struct KernelOutput {
  std::size_t size = 0;
  Passing passing = Passing::copied;
  /// Otherwise the first stage finds whatever an earlier call left.
  bool zeroed = true;
};

/// Stages run one after another. Each takes the same parameters: the inputs, then the outputs.
/// Pointers are aligned to 256 bytes. Nothing here need outlive `submit`.
struct KernelCall {
  std::span<const Stage> stages{};
  std::span<const KernelInput> inputs{};
  std::span<const KernelOutput> outputs{};
  /// Capture the call as a CUDA graph once its shape repeats, and replay that.
  bool replay = true;
  /// Run after the device's earlier ordered calls, not beside them. A cooperative call always does.
  bool ordered = false;
  /// For a pure pipeline: the resident data that the stages read through pointers in the inputs.
  std::span<const Identity> residents{};
};

/// A submitted call and the owner of its outputs. Destroying it waits for the call.
class Ticket {
 public:
  Ticket() = default;
  Ticket(Ticket&& other) noexcept;
  Ticket& operator=(Ticket&& other) noexcept;
  ~Ticket();

  /// The outputs in place, valid as long as the ticket. While a long call runs, `poll` is called
  /// about every 100 microseconds. It may tell the kernel to stop, so a polled call is not cached.
  /// Only the first wait blocks, and is counted.
  std::span<const Bytes> wait(Telemetry* telemetry = nullptr,
                              const std::function<void()>& poll = {});

 private:
  friend class Pipeline;
  std::shared_ptr<runtime::PipelineState> pipeline_;
  /// Lent by the pipeline; null if the cache answered.
  runtime::Slot* slot_ = nullptr;
  std::shared_ptr<const runtime::Snapshot> cached_;
};

struct PipelineOptions {
  /// The outputs depend on the call alone, so an identical call is answered from a cache.
  bool pure = false;
  /// Compare each call with its kernels' parameter lists, on drivers from CUDA 12.4. Finding the
  /// end of a list takes one failing driver call, which compute-sanitizer reports.
  bool check_parameters = true;
};

/// A compiled module with its buffers. Any number of threads may use it at once.
class Pipeline {
 public:
  /// Throws `InputError` if the source does not compile, `DeviceError` if there is no such GPU.
  explicit Pipeline(const KernelSource& source, PipelineOptions options = {}, int device = 0,
                    Telemetry* telemetry = nullptr);
  /// Takes its buffers from the pools of `gpu`.
  Pipeline(const KernelSource& source, PipelineOptions options, std::shared_ptr<runtime::Gpu> gpu,
           Telemetry* telemetry);

  /// An `extern "C"` kernel or a PTX entry.
  Kernel kernel(std::string_view name) const;
  /// How many blocks the whole device holds at once: the largest cooperative grid.
  unsigned resident_blocks(Kernel kernel, unsigned block_threads, unsigned shared_bytes = 0) const;

  /// Starts the call and returns at once, however many are in flight.
  Ticket submit(const KernelCall& call, Telemetry* telemetry = nullptr) const;
  /// Submits, waits and copies the outputs, reusing the capacity of `outputs`.
  void run(const KernelCall& call, std::vector<std::vector<std::byte>>& outputs,
           Telemetry* telemetry = nullptr) const;

 private:
  std::shared_ptr<runtime::PipelineState> state_;
};

template <class T>
KernelInput by_value(const T& value) {
  return {std::as_bytes(std::span(&value, 1)), Passing::value};
}

template <class T>
std::span<const T> view_as(Bytes output) {
  return {reinterpret_cast<const T*>(output.data()), output.size() / sizeof(T)};
}

}  // namespace kleene
