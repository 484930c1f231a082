// Systems of one size differ a thousandfold in their work, and only solving them tells. So "auto"
// starts on the CPU, takes what is left to be as long as what is done, and moves to the GPU once
// that repays it.
#include "analysis/cfl/returns.hpp"

#include "backend/cpu/set_solver.hpp"
#include "core/parallel.hpp"
#include "plan/set_costs.hpp"

namespace kleene::grammar {
namespace {

SetSolution solve_on(Device& device, Invocation& call, const Graph& graph, SetJob job) {
  Report& report = call.report();
  const Lease lease = device.lease(call.control());
  job.budget_bytes = lease.budget(graph);
  if (device.info().kind != DeviceKind::cpu) job.taken_bytes = 0;
  const auto attempt = [&] {
    SetJob beside = job;
    beside.taken_bytes += lease.residency().held_bytes();
    return lease.backend().solve_sets(beside, report.telemetry);
  };

  SetSolution solution;
  try {
    solution = attempt();
  } catch (const MemoryError&) {
    // Resident graphs give way only to a job that has shown that it needs their room.
    if (lease.residency().held_bytes() == 0) throw;
    lease.residency().drop_all();
    solution = attempt();
  }
  ++report.batches;
  call.note_memory(solution.peak_bytes);
  report.telemetry.rounds_by_topology[static_cast<std::size_t>(Topology::sparse)] +=
      solution.rounds;
  return solution;
}

}  // namespace

SetSolution match_returns(Invocation& call, const Graph& graph, const SetSystem& system,
                          u64 host_bytes) {
  DeviceSet& devices = call.engine().devices;
  const SetJob job{.system = system, .taken_bytes = host_bytes, .control = call.control()};
  const DeviceChoice first = devices.choose({}, call.report());
  if (devices.asked() != nullptr) return solve_on(call.use(first), call, graph, job);

  DeviceChoice choice = first;
  const SetShape shape{static_cast<double>(system.set_count),
                       static_cast<double>(system.column_count),
                       static_cast<double>(system.joins.size()),
                       static_cast<double>(std::ranges::max(system.levels()))};
  const Stopwatch spent;
  SetJob trial = job;
  trial.give_up = [&](u64 rounds) {
    const double cpu_ns = spent.ns();
    const double gpu_ns = gpu_set_ns(shape, cpu_ns, rounds + 1);
    choice = devices.choose({cpu_ns, gpu_ns}, call.report());
    return choice.device != first.device;
  };
  SetSolution solution = solve_on(*first.device, call, graph, trial);
  Device& device = call.use(choice);
  if (!solution.sets.empty()) return solution;
  try {
    return solve_on(device, call, graph, job);
  } catch (const MemoryError&) {
    choice = {first.device, "the GPU has too little memory"};
  } catch (const DeviceError&) {
    devices.give_up_on_gpu();
    choice = devices.choose({}, call.report());
  }
  return solve_on(call.use(choice), call, graph, job);
}

SetSolution trace_returns(Invocation& call, const SetSystem& system, const Means& means,
                          u64 host_bytes) {
  SetSolution solution = cpu::trace_sets({system, means.bytes, host_bytes, means.control},
                                         thread_count(call.engine().options.threads));
  means.check(solution.peak_bytes, "the witnesses");
  return solution;
}

}  // namespace kleene::grammar
