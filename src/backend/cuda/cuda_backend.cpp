#include "backend/cuda/cuda_backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "backend/cuda/parameters.hpp"
#include "backend/cuda/solution.hpp"
#include "core/cancel.hpp"
#include "core/host.hpp"
#include "kleene/error.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace cuda {
namespace {

/// A watchdog allows about two seconds, and the display stands still while a kernel runs.
u64 slice_cycles(const DeviceInfo& device) {
  constexpr double cycles_per_ms = 1.5e6;
  const std::string forced = environment_variable("KLEENE_SLICE_MS");
  const double ms =
      !forced.empty() ? std::strtod(forced.c_str(), nullptr) : (device.watchdog ? 50 : 0);
  return ms > 0 ? static_cast<u64>(std::ceil(std::min(ms, 1e9) * cycles_per_ms)) : 0;
}

/// Throws if a team gave up.
bool has_paused(std::span<const device::TeamReport> reports, const Job& job) {
  bool paused = false;
  for (const device::TeamReport& report : reports) {
    if (report.outcome == device::Outcome::cancelled) throw Interrupted("interrupted");
    if (report.outcome == device::Outcome::out_of_rounds) {
      throw ConvergenceError(
          fmt::format("no fixed point within the budget of {} rounds", job.plan.round_budget));
    }
    paused |= report.outcome == device::Outcome::paused;
  }
  return paused;
}

void read_reports(std::span<const device::TeamReport> reports, Telemetry& telemetry) {
  for (const device::TeamReport& report : reports) {
    for (unsigned topology = 0; topology < topology_count; ++topology) {
      telemetry.rounds_by_topology[topology] += report.rounds[topology];
    }
    telemetry.useful_slots += report.useful_slots;
    telemetry.scheduled_slots += report.scheduled_slots;
  }
}

void read_trace(const device::Trace& trace, Telemetry& telemetry) {
  if (!telemetry.trace.empty()) return;
  telemetry.trace.reserve(trace.length);
  for (u32 run = 0; run < trace.length; ++run) {
    telemetry.trace.push_back({trace.topologies[run], trace.rounds[run]});
  }
}

}  // namespace

CudaBackend::CudaBackend(int ordinal)
    : gpu_(std::make_shared<runtime::Gpu>(ordinal)),
      uploader_(*gpu_),
      kernels_(gpu_),
      commons_(gpu_->device_memory().allocate(sizeof(device::Commons))),
      signals_(gpu_->pinned_memory().allocate(sizeof(device::Signals))),
      slice_cycles_(slice_cycles(gpu_->info())) {
  gpu_->fill(commons_.data(), 0, sizeof(device::Commons));
}

u64 CudaBackend::available_bytes() {
  // The driver needs some for code and for the stacks of threads.
  constexpr u64 reserve = u64{256} << 20;
  const u64 free = gpu_->free_bytes();
  return gpu_->device_memory().usage().held + free - std::min(free / 4, reserve);
}

Footprint CudaBackend::footprint(const JobSize& size) const { return footprint_of(size); }

std::unique_ptr<Resident> CudaBackend::upload(std::shared_ptr<const Layout> layout,
                                              Telemetry& telemetry) {
  return uploader_.upload(std::move(layout), telemetry);
}

Stage CudaBackend::stage_for(Kernel kernel, const Job& job) const {
  const unsigned processors = info().processors;
  if (job.plan.shape != Shape::block) {
    return {kernel, {processors}, {device::max_block_threads}, 0, true};
  }
  // Fewer queries get larger blocks, so that every multiprocessor in use is full.
  const unsigned teams = job.plan.width;
  const unsigned sharing = std::min(std::bit_ceil((teams + processors - 1) / processors), 8U);
  return {kernel, {teams}, {device::max_block_threads / sharing}};
}

device::Slicing CudaBackend::slicing_for(unsigned blocks, u64 output_bytes) {
  // A run that was given up between two slices has left its counters behind.
  gpu_->fill(commons_.data(), 0, sizeof(device::Commons));
  const u64 saved_bytes = u64{blocks} * device::Slicing::block_bytes;
  if (paused_.size() < saved_bytes + output_bytes) {
    paused_ = gpu_->pinned_memory().allocate(saved_bytes + output_bytes);
  }
  return {slice_cycles_, paused_.data<u8>(), paused_.data<u8>() + saved_bytes, false};
}

std::span<const Bytes> CudaBackend::wait(Ticket& launch, const Control* control,
                                         Telemetry& telemetry,
                                         const std::function<void(u32)>& note_progress) {
  if (control == nullptr) return launch.wait(&telemetry);
  device::Signals& signals = *signals_.data<device::Signals>();
  return launch.wait(&telemetry, [&] {
    if (control->cancelled) std::atomic_ref(signals.cancelled) = 1;
    if (note_progress) note_progress(std::atomic_ref(signals.queries_done));
  });
}

std::unique_ptr<Solution> CudaBackend::solve(Resident& resident, const Job& job,
                                             Telemetry& telemetry) {
  auto& graph = static_cast<ResidentLayout&>(resident);
  if (job.rules.kernel != nullptr)
    uploader_.add_rule_table(graph, job.rules.kernel->table, telemetry);
  const TraversalKernels& kernels =
      kernels_.traversal(variant_of(graph.layout->push.weights, graph.arc_count(), job), telemetry);
  const std::array stages = {stage_for(kernels.clear, job), stage_for(kernels.solve, job)};
  const unsigned teams = job.plan.shape == Shape::block ? stages[1].grid.x : 1;

  const JobSize size = size_of(graph, job);
  const WorkspacePlan workspace = plan_workspace(size);
  gpu_->device_memory().reset_peak();
  auto solution = std::make_unique<CudaSolution>(*gpu_, kernels_, graph.layout, job, size,
                                                 teams * workspace.team.bytes);
  device::Parameters p;
  describe(graph, job, size, workspace, p, input_);
  solution->describe(p);
  p.commons = commons_.data<device::Commons>();
  p.signals = signals_.data<device::Signals>();
  *signals_.data<device::Signals>() = {};

  // Fused, one kernel also clears its memory and writes its output straight to the host.
  const bool fused = job.plan.fuse_stages;
  const u64 reports_offset = device::reports_offset(job.query_count);
  p.rules.faults_offset = reports_offset + teams * sizeof(device::TeamReport);
  const u64 output_bytes = p.rules.faults_offset + job.rules.faults.size();
  if (slice_cycles_ != 0) p.slicing = slicing_for(stages[1].grid.x, output_bytes);
  const std::array inputs = {by_value(p), KernelInput{std::as_bytes(std::span(input_))}};
  const std::array outputs = {
      KernelOutput{output_bytes, fused ? Passing::mapped : Passing::copied, false}};
  Ticket launch;
  Bytes output;
  std::span<const device::TeamReport> reports;
  for (;; p.slicing.resumes = true) {
    launch = kernels.pipeline.submit(
        {.stages = std::span(stages).last(fused || p.slicing.resumes ? 1 : 2),
         .inputs = inputs,
         .outputs = outputs,
         .replay = job.plan.replay,
         .ordered = true},
        &telemetry);
    output = wait(launch, job.control, telemetry, job.note_progress)[0];
    if (slice_cycles_ != 0) output = std::as_bytes(std::span(p.slicing.output, output_bytes));
    reports = view_as<device::TeamReport>(output.subspan(reports_offset)).first(teams);
    if (!has_paused(reports, job)) break;
    launch = {};
    throw_if_cancelled(job.control);
  }

  telemetry.peak_bytes = std::max<u64>(telemetry.peak_bytes, gpu_->device_memory().usage().peak);
  read_reports(reports, telemetry);
  std::ranges::copy(view_as<u8>(output.subspan(p.rules.faults_offset)), job.rules.faults.begin());
  read_trace(view_as<device::Trace>(output)[0], telemetry);
  solution->keep(std::move(launch),
                 view_as<Tally>(output.subspan(device::tallies_offset)).first(job.query_count));
  return solution;
}

}  // namespace cuda

std::unique_ptr<Backend> make_cuda_backend(int ordinal) {
  return std::make_unique<cuda::CudaBackend>(ordinal);
}

}  // namespace kleene
