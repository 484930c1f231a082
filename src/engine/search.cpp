// The way of a request: its queries are cut into windows, the first queries of a window are planned
// into batches, and each batch is solved and delivered. What they reach informs the plan for the
// next. Whatever upsets a plan (values or rows that overflow, a failed allocation, searches that
// reach more or less than it thought, a better device) sends its queries back to be planned again.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/cancel.hpp"
#include "core/vectors.hpp"
#include "engine/batch.hpp"
#include "engine/delivery.hpp"
#include "engine/invocation.hpp"
#include "engine/placement.hpp"
#include "engine/rules/fault_check.hpp"
#include "engine/schedule.hpp"
#include "engine/values.hpp"
#include "graph/graph_data.hpp"
#include "runtime/profiler_range.hpp"

namespace kleene {
namespace {

/// A batch's estimated time, less where it followed far fewer arcs than that assumed: a wrong guess
/// must not go towards repaying a layout. Pulls and lanes follow fewer in any case.
double work_of(const TraversalPlan& plan, u64 query_count, u64 arcs) {
  constexpr double most_skipped = 256;
  const auto queries = static_cast<double>(query_count);
  const double traversals =
      plan.size.plan.shape == Shape::lanes ? std::ceil(queries / plan.size.plan.width) : queries;
  const double assumed =
      traversals * plan.search.profile.reach_share * static_cast<double>(plan.search.arc_count);
  return plan.query_ns * queries *
         std::min(most_skipped * static_cast<double>(arcs + 1) / (assumed + 1), 1.0);
}

class Run {
 public:
  /// Without a `delivery`, each plan is only readied, by a batch that has no seeds.
  Run(Invocation& call, const Queries& queries, Harvest harvest, Delivery* delivery)
      : call_(call),
        queries_(queries),
        harvest_(harvest),
        delivery_(delivery),
        history_(queries.graph().data()->derived.get<GraphHistory>()),
        schedule_(queries, {.harvest = harvest,
                            .long_run = delivery == nullptr,
                            .dense = delivery != nullptr && delivery->is_dense()}),
        placement_(call, queries, history_, delivery == nullptr) {}

  /// Returns false, with nothing passed to the sink, if the window has too many rows to hold back.
  bool solve(IdRange window) {
    unsolved_ = queries_.size() - window.first;
    overfull_ = false;
    pending_.assign(1, window);
    schedule_.gather(pending_);
    in_order_ = schedule_.demands().size() == 1;
    for (attempt(); !pending_.empty() && !overfull_; attempt()) {
      for (const std::size_t query : std::exchange(suspects_, {}))
        refuse_lasting_fault(call_, queries_, query);
      std::ranges::sort(pending_, {}, &IdRange::first);
      schedule_.gather(pending_);
    }
    return !overfull_;
  }

 private:
  /// Plans what was gathered, and leaves pending what it does not solve.
  void attempt() {
    Device& device = call_.use(placement_.choose(schedule_, unsolved_));
    std::optional<Lease> lease(device.lease(call_.control()));
    const auto plan = [&] { schedule_.plan(history_, *lease, placement_.budget(*lease)); };
    if (!placement_.survives(*lease, std::nullopt, plan)) return;
    pending_.clear();
    if (delivery_ != nullptr) append(pending_, schedule_.later());

    // Other traversals go on while this one waits for a new plan.
    const TraversalPlan* outdated = nullptr;
    for (const QueryGroup& batch : schedule_.batches().groups) {
      const TraversalPlan& current = schedule_.plan_of(batch);
      if (&current == outdated) {
        if (delivery_ != nullptr) append(pending_, schedule_.batches().ids(batch));
        continue;
      }
      throw_if_cancelled(call_.control());
      if (!lease) lease.emplace(device.lease(call_.control()));
      const auto counts =
          batch.bytes <= placement_.budget(*lease) ? run(batch, *lease) : std::nullopt;
      if (!counts) return append(pending_, schedule_.from(batch));
      lease.reset();
      if (!counts->kept) {
        note("a batch was solved again with room for more rows");
        append(pending_, schedule_.batches().ids(batch));
        outdated = &current;
        continue;
      }
      call_.decisions().note_batch(current, batch);
      if (delivery_ == nullptr || schedule_.learn(batch, *counts)) outdated = &current;
      if (delivery_ == nullptr) continue;
      if (in_order_) delivery_->flush();
      note_progress(batch.query_count);
      unsolved_ -= batch.query_count;
      const auto rest = schedule_.from(batch).subspan(batch.range_count);
      if (!rest.empty() && &device == call_.engine().devices.cpu() &&
          placement_.outgrows_cpu(schedule_, unsolved_)) {
        return append(pending_, rest);
      }
    }
  }

  /// `solved` are those of the running batch. If that is given up, they stay counted.
  void note_progress(u64 solved) {
    const u64 done = queries_.size() - unsolved_ + solved;
    if (call_.control() == nullptr || harvest_ == Harvest::state_rows || done <= counted_) return;
    call_.control()->queries_done += done - std::exchange(counted_, done);
  }

  void note(std::string_view text) {
    std::vector<std::string>& notes = call_.decisions().notes;
    if (std::ranges::find(notes, text) == notes.end()) notes.emplace_back(text);
  }

  /// Returns nothing, and delivers nothing, if all that is left must be planned again.
  std::optional<BatchCounts> run(const QueryGroup& group, Lease& lease) {
    const runtime::ProfilerRange range("kleene batch");
    const TraversalPlan& plan = schedule_.plan_of(group);
    const Graph& graph = queries_.graph();
    Report& report = call_.report();
    const u64 arcs_before = report.telemetry.useful_slots;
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
    const bool solved = placement_.survives(lease, group.bytes, [&] {
      const Claim claim{plan.size.layout, plan.footprint.graph, group.bytes - plan.footprint.graph};
      ResidentEntry& held = lease.admit(graph, claim, report);
      batch.emplace(queries_, queries_.traversals()[group.traversal_key], members_, *held.layout,
                    plan.size.harvest);
      if (delivery_ == nullptr) batch->drop_seeds();
      solution = timed_solve(lease, *held.resident, *batch, plan);
    });
    if (!solved || !exact(solution->tallies(), plan.size.plan) || has_suspects(*batch))
      return std::nullopt;
    BatchCounts counts{.rows = rows_of(solution->tallies()),
                       .arcs = report.telemetry.useful_slots - arcs_before};
    for (const Tally& tally : solution->tallies())
      counts.most_rows = std::max(counts.most_rows, tally.reached);
    overfull_ = delivery_ != nullptr && !in_order_ && !delivery_->can_hold(counts.rows);
    if (overfull_) return std::nullopt;
    counts.kept = schedule_.had_room(group, counts.rows);
    if (!counts.kept) return counts;
    ++report.batches;
    if (delivery_ == nullptr) return counts;
    delivery_->take(*solution, plan.size.harvest >= Harvest::rows, members_, in_order_, lease,
                    report.telemetry);
    return counts;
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
    if (delivery_ != nullptr) job.note_progress = [this](u32 solved) { note_progress(solved); };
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
    const double work_ns = work_of(plan, job.query_count, total.useful_slots - before.useful_slots);
    history_.note_batch(lease.device().info().kind, job.plan, plan.topology.topology, work_ns,
                        launch, round_of(plan, job.query_count, launch));
    placement_.note_batch(lease.device(), job.query_count, estimated_ns, ns);
    return solution;
  }

  bool exact(std::span<const Tally> tallies, const LaunchPlan& plan) {
    if (queries_.analysis() != Analysis::distances || queries_.kernel() != nullptr) return true;
    const auto stuck =
        std::ranges::find_if(tallies, [&](const Tally& tally) { return saturated(tally, plan); });
    if (stuck == tallies.end()) return true;
    if (plan.values == ValueKind::wide)
      refuse_saturated(queries_, members_[stuck - tallies.begin()]);
    history_.note_overflow(plan.values);
    note("a batch was solved again with wider distances");
    return false;
  }

  /// Checking a fault takes a search of its own, so the batch is given up, and solved again if it
  /// passes.
  bool has_suspects(const Batch& batch) {
    if (queries_.kernel() == nullptr || harvest_ == Harvest::state_rows) return false;
    for (std::size_t place = 0; place < members_.size(); ++place) {
      if (batch.met_a_fault(place) && checked_.insert(members_[place]).second)
        suspects_.push_back(members_[place]);
    }
    return !suspects_.empty();
  }

  Invocation& call_;
  const Queries& queries_;
  Harvest harvest_;
  Delivery* delivery_;

  GraphHistory& history_;
  Schedule schedule_;
  Placement placement_;
  u64 unsolved_ = 0;
  u64 counted_ = 0;
  std::vector<IdRange> pending_;
  std::vector<std::size_t> members_;
  /// Queries that met a fault of their rules: those still to be checked, and all so far.
  std::vector<std::size_t> suspects_;
  std::set<std::size_t> checked_;
  /// The window has one traversal, so its batches come in query order.
  bool in_order_ = true;
  bool overfull_ = false;
};

}  // namespace

void search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink) {
  Delivery delivery(queries, harvest, sink);
  Run run(call, queries, harvest, &delivery);
  for (std::size_t first = 0; first < queries.size();) {
    const IdRange window = delivery.next_window(first);
    if (run.solve(window)) {
      delivery.flush();
      first += window.count;
    } else {
      delivery.drop_window();
    }
  }
  delivery.finish();
}

void prepare_search(Invocation& call, const Queries& queries) {
  if (queries.size() == 0) return;
  Run(call, queries, harvest_of(queries.request().output), nullptr).solve({0, queries.size()});
}

}  // namespace kleene
