// The way of a request: its queries are cut into windows, each window is planned into batches, and
// each batch is solved and delivered. Whatever upsets a plan (values that overflow, a failed
// allocation, a better device) sends the queries that are left back to be planned again.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/cancel.hpp"
#include "engine/batch.hpp"
#include "engine/delivery.hpp"
#include "engine/invocation.hpp"
#include "engine/schedule.hpp"
#include "engine/values.hpp"
#include "graph/graph_data.hpp"
#include "runtime/profiler_range.hpp"

namespace kleene {
namespace {

class Run {
 public:
  /// Without a `delivery`, each plan is only readied, by a batch that has no seeds.
  Run(Invocation& call, const Queries& queries, Harvest harvest, Delivery* delivery)
      : call_(call),
        queries_(queries),
        harvest_(harvest),
        delivery_(delivery),
        devices_(call.engine().devices),
        history_(queries.graph().data()->derived.get<GraphHistory>()),
        schedule_(queries, harvest, delivery == nullptr) {}

  void solve(IdRange window) {
    pending_.assign(1, window);
    later_queries_ = queries_.size() - window.first - window.count;
    schedule_.gather(pending_);
    in_order_ = schedule_.demands().size() == 1;
    while (!attempt()) schedule_.gather(pending_);
    if (delivery_ != nullptr) delivery_->flush();
  }

 private:
  /// Returns whether it got through all that is pending.
  bool attempt() {
    Device& device = call_.use(choose_device(1));
    std::optional<Lease> lease(device.lease(call_.control()));
    const auto plan = [&] { schedule_.plan(history_, *lease, std::min(lease->budget(), cap_)); };
    if (!survives(*lease, nullptr, plan)) return false;

    const TraversalPlan* previous = nullptr;
    for (const QueryGroup& batch : schedule_.batches().groups) {
      const bool fresh_plan = previous != &schedule_.plan_of(batch);
      previous = &schedule_.plan_of(batch);
      if (delivery_ == nullptr && !fresh_plan) continue;
      throw_if_cancelled(call_.control());
      if (!lease) lease.emplace(device.lease(call_.control()));
      if (batch.bytes > lease->budget() || !run(batch, *lease)) return leave(schedule_.from(batch));
      note_use(batch, fresh_plan);
      lease.reset();
      if (delivery_ == nullptr) continue;
      if (in_order_) delivery_->flush();
      if (call_.control() != nullptr && harvest_ != Harvest::state_rows) {
        call_.control()->queries_done += batch.query_count;
      }
      const auto rest = schedule_.from(batch).subspan(batch.range_count);
      if (!rest.empty() && &device == devices_.cpu() && gpu_now_pays(rest)) return leave(rest);
    }
    return true;
  }

  bool leave(std::span<const IdRange> rest) {
    pending_.assign(rest.begin(), rest.end());
    return false;
  }

  /// The CPU may prove slower than its estimate, and what it has lost adds up.
  bool gpu_now_pays(std::span<const IdRange> rest) {
    if (!in_order_) return false;
    const u64 gathered = schedule_.demands().begin()->second.query_count;
    const u64 left = rest.back().first + rest.back().count - rest.front().first;
    const double share = static_cast<double>(left) / static_cast<double>(gathered);
    return choose_device(share).device != devices_.cpu();
  }

  /// For this `share` of the gathered queries, and for later windows taken to be like them.
  DeviceChoice choose_device(double share) {
    if (devices_.asked() != nullptr) return devices_.choose({}, call_.report());
    if (gpu_too_small_) return {devices_.cpu(), "the GPU has too little memory"};
    const GraphHistory::Totals totals = history_.totals();
    const Overrides& forced = queries_.request().overrides;
    DeviceCosts costs{.regret_ns = delivery_ == nullptr ? HUGE_VAL : totals.regret_ns};
    double gathered = 0;
    for (const auto& [traversal, demand] : schedule_.demands()) {
      const Search search = search_of(queries_, demand, totals);
      const auto estimate = [&](DeviceKind kind, unsigned processors) {
        return choose_strategy(search, kind, processors, forced.shape, forced.topology).total_ns +
               2 * figures_of(kind).launch_ns;
      };
      costs.cpu_ns += estimate(DeviceKind::cpu, devices_.cpu()->info().processors);
      costs.gpu_ns += estimate(DeviceKind::cuda, devices_.gpu_processors());
      gathered += static_cast<double>(demand.query_count);
      if (totals.work_on(DeviceKind::cuda) > 0) continue;
      costs.upload_bytes = graph_bytes(search.profile.node_count, sizeof(EdgeIndex),
                                       search.arc_count, sizeof(NodeId));
    }
    gpu_query_ns_ = costs.gpu_ns / gathered;
    const double scale = share + static_cast<double>(later_queries_) / gathered;
    costs.cpu_ns *= scale * cpu_slowness_;
    costs.gpu_ns *= scale;
    return devices_.choose(costs, call_.report());
  }

  /// Returns whether `step` went through; if not, something has changed that is worth a new plan.
  /// `batch` is null while planning.
  template <class Step>
  bool survives(Lease& lease, const QueryGroup* batch, Step step) {
    const bool can_leave = devices_.asked() == nullptr && &lease.device() != devices_.cpu();
    try {
      step();
      return true;
    } catch (const MemoryError& error) {
      if (batch != nullptr) {
        // The first failure may be the fault of other graphs; later ones, of the batch itself.
        if (failure_) cap_ = batch->bytes - batch->bytes / 4 - 1;
        failure_ = std::current_exception();
        lease.residency().drop_all();
      } else if (can_leave) {
        gpu_too_small_ = true;
        cap_ = no_cap;
        failure_ = nullptr;
      } else {
        std::rethrow_exception(cap_ != no_cap ? failure_ : std::current_exception());
      }
      note(error);
    } catch (const DeviceError& error) {
      if (!can_leave) throw;
      devices_.give_up_on_gpu();
      note(error);
    }
    return false;
  }

  void note(const Error& error) {
    call_.decisions().notes.push_back(fmt::format("planned again after: {}", error.what()));
  }

  /// Returns false, with nothing delivered, if the batch must be planned again.
  bool run(const QueryGroup& group, Lease& lease) {
    const runtime::ProfilerRange range("kleene batch");
    const TraversalPlan& plan = schedule_.plan_of(group);
    const Graph& graph = queries_.graph();
    Report& report = call_.report();
    members_.clear();
    for (const IdRange& ids : schedule_.batches().ids(group)) {
      members_.resize(members_.size() + ids.count);
      std::iota(members_.end() - static_cast<std::ptrdiff_t>(ids.count), members_.end(), ids.first);
    }
    const PassVerdict& reuse = plan.passes[Pass::reuse];
    if (!reuse.on && !reuse.reason.empty()) lease.residency().drop(graph);

    // The solution may refer to the batch, so it dies first.
    std::optional<Batch> batch;
    std::unique_ptr<Solution> solution;
    const bool solved = survives(lease, &group, [&] {
      const Claim claim{plan.size.layout, plan.footprint.graph, group.bytes - plan.footprint.graph};
      ResidentEntry& held = lease.admit(graph, claim, report);
      batch.emplace(queries_, queries_.traversals()[group.traversal_key], members_, *held.layout,
                    harvest_);
      if (delivery_ == nullptr) batch->drop_seeds();
      solution = timed_solve(lease, *held.resident, *batch, plan);
    });
    if (!solved || !exact(solution->tallies(), plan.size.plan)) return false;
    ++report.batches;
    if (delivery_ != nullptr)
      delivery_->take(*solution, members_, in_order_, lease, report.telemetry);
    return true;
  }

  std::unique_ptr<Solution> timed_solve(Lease& lease, Resident& graph, const Batch& batch,
                                        const TraversalPlan& plan) {
    Telemetry& total = call_.report().telemetry;
    const Telemetry before{.compile_ms = total.compile_ms,
                           .readback_bytes = total.readback_bytes,
                           .useful_slots = total.useful_slots,
                           .scheduled_slots = total.scheduled_slots};
    Job job = batch.job(plan.size.plan, call_.control());
    if (job.plan.shape == Shape::block) job.plan.width = std::min(job.plan.width, job.query_count);
    const Stopwatch solving;
    auto solution = lease.backend().solve(graph, job, total);
    if (delivery_ == nullptr) return solution;

    const double ns = std::max(solving.ns() - (total.compile_ms - before.compile_ms) * 1e6, 0.0);
    const DispatchSample launch =
        sample_of({.readback_bytes = total.readback_bytes - before.readback_bytes,
                   .useful_slots = total.useful_slots - before.useful_slots,
                   .scheduled_slots = total.scheduled_slots - before.scheduled_slots},
                  ns);
    const double estimated_ns = plan.query_ns * job.query_count;
    history_.note_batch(lease.device().info().kind, job.plan, plan.topology.topology, estimated_ns,
                        launch, round_of(plan, job.query_count, launch));
    if (&lease.device() == devices_.cpu()) {
      cpu_slowness_ = ns / std::max(estimated_ns, 1.0);
      history_.note_regret(std::max(ns - gpu_query_ns_ * job.query_count, 0.0));
    }
    return solution;
  }

  bool exact(std::span<const Tally> tallies, const LaunchPlan& plan) {
    if (queries_.analysis() != Analysis::distances) return true;
    const auto stuck =
        std::ranges::find_if(tallies, [&](const Tally& tally) { return saturated(tally, plan); });
    if (stuck == tallies.end()) return true;
    if (plan.values == ValueKind::wide) {
      throw InputError(
          fmt::format("a distance of {} does not fit: integer distances must "
                      "lie strictly between -2^62 and 2^62",
                      queries_.title(members_[stuck - tallies.begin()])));
    }
    history_.note_overflow(plan.values);
    call_.decisions().notes.emplace_back("a batch was solved again with wider distances");
    return false;
  }

  void note_use(const QueryGroup& batch, bool fresh_plan) {
    Decisions& decisions = call_.decisions();
    decisions.launches_avoided += batch.query_count - 1;
    if (fresh_plan) {
      use_ = decisions.uses.size();
      if (use_ < Decisions::most_plans) decisions.uses.push_back({schedule_.plan_of(batch)});
    }
    if (use_ >= Decisions::most_plans) {
      ++decisions.other_batches;
      return;
    }
    Decisions::Use& use = decisions.uses[use_];
    ++use.batches;
    use.queries += batch.query_count;
    use.most_queries = std::max(use.most_queries, batch.query_count);
    use.most_bytes = std::max(use.most_bytes, batch.bytes);
  }

  static constexpr u64 no_cap = std::numeric_limits<u64>::max();

  Invocation& call_;
  const Queries& queries_;
  Harvest harvest_;
  Delivery* delivery_;
  DeviceSet& devices_;
  GraphHistory& history_;
  Schedule schedule_;
  std::vector<IdRange> pending_;
  std::vector<std::size_t> members_;
  /// The window has one traversal, so its batches come in query order.
  bool in_order_ = true;
  u64 later_queries_ = 0;
  /// The place of the current plan in `Decisions::uses`.
  std::size_t use_ = 0;

  /// The last failed allocation, and what it has cut the budget to.
  std::exception_ptr failure_;
  u64 cap_ = no_cap;
  bool gpu_too_small_ = false;
  double gpu_query_ns_ = 0;
  /// The last batch's time on the CPU, over its estimate.
  double cpu_slowness_ = 1;
};

/// The queries from `first` on that share its traversal or, if that is more, `reorder_limit` of
/// any.
IdRange window_at(const Queries& queries, std::size_t first, std::size_t reorder_limit) {
  if (queries.traversals().size() == 1) return {first, queries.size() - first};
  std::size_t end = std::max(first + 1, queries.request().sources.size());
  while (end < queries.size() && queries.traversal_of(end) == queries.traversal_of(first)) ++end;
  return {first, std::max(end, std::min(first + reorder_limit, queries.size())) - first};
}

}  // namespace

void search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink) {
  Delivery delivery(queries, harvest, sink);
  Run run(call, queries, harvest, &delivery);
  const std::size_t reorder_limit = delivery.reorder_limit();
  for (std::size_t first = 0; first < queries.size();) {
    const IdRange window = window_at(queries, first, reorder_limit);
    run.solve(window);
    first += window.count;
  }
  delivery.finish();
}

void prepare_search(Invocation& call, const Queries& queries) {
  if (queries.size() == 0) return;
  Run(call, queries, harvest_of(queries.request().output), nullptr).solve({0, queries.size()});
}

}  // namespace kleene
