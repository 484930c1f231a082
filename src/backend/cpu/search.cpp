#include "backend/cpu/search.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "kleene/error.hpp"

namespace kleene::cpu {
namespace {

void record(Telemetry& telemetry, Topology topology, u32 rounds, const FrontierSample& sample,
            bool trace) {
  constexpr u64 longest_trace = 64;
  telemetry.rounds_by_topology[static_cast<unsigned>(topology)] += rounds;
  const bool pulled = (topology_bit(topology) & pull_topologies) != 0;
  telemetry.useful_slots += static_cast<u64>(sample.edges);
  telemetry.scheduled_slots +=
      static_cast<u64>(pulled ? std::max(sample.edges, sample.open_edges) : sample.edges);
  if (!trace || telemetry.trace.size() >= longest_trace) return;
  if (telemetry.trace.empty() || telemetry.trace.back().topology != topology) {
    telemetry.trace.push_back({topology, 0});
  }
  telemetry.trace.back().rounds += rounds;
}

}  // namespace

Search::Search(const SearchSpec& spec, bool measuring)
    : spec_(spec),
      team_{spec.threads},
      arena_(team_, measuring),
      frontier_(arena_, spec.slot_count, spec.queue_capacity),
      trail_(arena_, spec.slot_count / 16),
      in_trail_(arena_.filled<u64>(words_for(spec.slot_count))),
      waves_(arena_.filled<Wave>(spec.threads)) {}

void Search::solve(const Traversal& traversal, Yield yield, Telemetry& telemetry, bool trace) {
  const LaunchPlan& plan = traversal.job.plan;
  run_ = &traversal;
  shared_ = false;
  sample_ = {};
  edges_so_far_ = edges_at_last_check_ = free_rounds_ = 0;
  start();

  unsigned held = 0;
  for (u64 round = 0;; ++round) {
    const bool unfinished = advance();
    if (cancelled()) throw Interrupted("the run was cancelled");
    note_trail();
    if (!unfinished || frontier_.size() == 0) break;
    if (round + 1 - free_rounds_ > plan.round_budget || edges_so_far_ > plan.arc_budget) {
      throw ConvergenceError(fmt::format("no fixed point within {} rounds", plan.round_budget));
    }
    measure();
    const Topology topology = plan.rule.choose(sample_, held);
    record(telemetry, topology, run_round(topology), sample_, trace);
    held = topology_bit(topology);
  }

  frontier_.clear(team_);
  if (!harvest_counts(yield)) harvest(*this, traversal, reached(), team_, yield);
  if (trail_.overflowed()) {
    forget_all();
  } else {
    forget(trail_.slots());
  }
  trail_.resize(0);
}

bool Search::cancelled() const {
  const Control* control = run_->job.control;
  return control != nullptr && control->cancelled.load(std::memory_order_relaxed);
}

bool Search::may_check_targets() {
  const auto& targets = run_->job.targets;
  if (!targets || !run_->job.plan.ordered) return false;
  if ((edges_so_far_ - edges_at_last_check_ + frontier_.size()) * 2 < targets->size()) return false;
  edges_at_last_check_ = edges_so_far_;
  return true;
}

void Search::note_trail() {
  if (trail_.offered() + frontier_.size() > trail_.capacity()) {
    trail_.resize(trail_.capacity() + 1);
  } else {
    frontier_.for_chunks(
        {}, [&](std::span<const Slot> slots, unsigned) { trail_.append(slots, false); });
  }
}

std::optional<std::span<const Slot>> Search::reached() {
  if (trail_.overflowed()) return std::nullopt;
  Slot* slots = trail_.slots().data();
  trail_.resize(
      claim_bits(in_trail_.data(), slots, static_cast<u32>(trail_.offered()), slots, false));
  for (const Slot slot : trail_.slots()) in_trail_[slot / 64] = 0;
  return trail_.slots();
}

void Search::measure() {
  const Product& graph = run_->graph;
  const u64 size = frontier_.size();
  // A sample will do where no one node could sway the sum.
  const u64 stride = size / (16 + 4 * run_->max_degree) + 1;
  struct Degrees {
    u64 sum = 0;
    u64 count = 0;
    u64 longest = 0;
  } all;
  const auto note = [&](Degrees& degrees, Slot slot) {
    const u64 degree = graph.out.degree(graph.node_of(slot));
    degrees = {degrees.sum + degree, degrees.count + 1, std::max(degrees.longest, degree)};
  };
  if (const Team team = team_.for_work(size); stride < team.size) {
    std::vector<Degrees> parts(team.size);
    frontier_.for_chunks(team, [&](std::span<const Slot> slots, unsigned worker) {
      Degrees own = parts[worker];
      for (const Slot slot : slots) note(own, slot);
      parts[worker] = own;
    });
    for (const Degrees& part : parts)
      all = {all.sum + part.sum, all.count + part.count, std::max(all.longest, part.longest)};
  } else {
    frontier_.sample(stride, [&](Slot slot) { note(all, slot); });
  }
  auto [edges, count, longest] = all;
  if (count != size)
    edges = static_cast<u64>(static_cast<double>(edges) / static_cast<double>(count) *
                             static_cast<double>(size));
  max_degree_ = longest;
  edges_so_far_ += edges;
  sample_ = {static_cast<float>(size), static_cast<float>(edges), static_cast<float>(open_arcs())};
}

u32 Search::run_round(Topology topology) {
  // A wave that must stay in step is a run of rounds by one thread.
  const bool alone =
      topology == Topology::warp_sparse || (topology == Topology::fused_wave && spec_.in_step);
  shared_ = team_.size > 1 && !alone;

  prepare(topology);
  switch (topology) {
    case Topology::dense:
      frontier_.to_bitmap(team_);
      pull_all(frontier_.bits().data());
      return 1;
    case Topology::block_dense:
      pull_all(nullptr);
      return 1;
    case Topology::hybrid:
      frontier_.to_bitmap(team_);
      break;
    case Topology::sparse:
      frontier_.to_queue(team_);
      break;
    case Topology::fused_wave:
      if (!spec_.in_step) return push_wave();
      break;
    case Topology::warp_sparse:
      // So few slots were all measured.
      if (frontier_.size() > crawl_arcs || sample_.edges > crawl_arcs) break;
      if (const u32 rounds = crawl(); rounds != 0) return rounds;
      break;
  }

  push_frontier(alone ? Team{} : team_);
  return 1;
}

void Search::push_frontier(Team team) {
  const Product& graph = run_->graph;
  const u64 hub_degree =
      std::max<u64>(static_cast<u64>(sample_.edges) / (u64{64} * team.size), 512);
  const bool has_hubs = team.size > 1 && max_degree_ > hub_degree;
  std::vector<Slot> hubs;
  std::mutex hubs_mutex;
  frontier_.for_chunks(team, [&](std::span<const Slot> tails, unsigned worker) {
    if (cancelled()) return;
    if (!has_hubs) return push(tails, {}, worker);
    std::array<Slot, chunk_slots> others;
    u64 count = 0;
    for (const Slot tail : tails) {
      if (graph.out.degree(graph.node_of(tail)) > hub_degree) {
        const std::lock_guard lock(hubs_mutex);
        hubs.push_back(tail);
      } else {
        others[count++] = tail;
      }
    }
    push({others.data(), count}, {}, worker);
  });
  if (!has_hubs) return;
  team.share(team.size, 1, [&](u64 part, u64, unsigned worker) {
    Team{}.share(hubs.size(), chunk_slots, [&](u64 begin, u64 end, unsigned) {
      push(std::span(hubs).subspan(begin, end - begin), {static_cast<u32>(part), team.size},
           worker);
    });
  });
}

u32 Search::push_wave() {
  const u32 rounds = std::max(run_->job.plan.fused_rounds, 1U);
  frontier_.for_chunks(team_, [&](std::span<const Slot> tails, unsigned worker) {
    Wave& wave = waves_[worker];
    std::array<Slot, chunk_slots> own;
    for (u32 round = 1; !tails.empty() && !cancelled(); ++round) {
      wave.room = round < rounds ? chunk_slots : 0;
      wave.rounds = std::max(wave.rounds, round);
      push(tails, {}, worker);
      tails = {own.data(),
               std::copy_n(wave.ahead.data(), std::exchange(wave.count, 0), own.data())};
      trail_.append(tails, shared_);
      wave.kept += tails.size();
    }
    wave.room = 0;
  });
  u32 longest = 0;
  for (Wave& wave : waves_) {
    longest = std::max(longest, std::exchange(wave.rounds, 0));
    edges_so_far_ += std::exchange(wave.kept, 0) * run_->graph.arc_count / run_->graph.stride;
  }
  return longest;
}

void Search::pull_all(const u64* active) {
  const u64 linked = run_->layout.linked_count;
  const u64 state_words = run_->graph.stride / 64;
  const u64 words = words_for(linked);
  // Degree order puts the hubs in the first words, which are dealt out one by one. The others go by
  // whole cache lines, since threads write the bits of their heads.
  const u64 grain = std::bit_ceil(team_.grain(words, chunk_slots / 64));
  const u64 singles = std::min<u64>(words, 32);
  const u64 tasks = singles + (words - singles + grain - 1) / grain;
  for (u64 state = 0; state < run_->graph.filter.index.state_count; ++state) {
    if ((run_->graph.filter.index.entered_states & bit_of(state)) == 0) continue;
    team_.share(tasks, 1, [&](u64 task, u64, unsigned worker) {
      const u64 begin = task < singles ? task : singles + (task - singles) * grain;
      const u64 end = std::min(begin + (task < singles ? 1 : grain), words);
      std::array<Slot, chunk_slots> heads;
      Slot* last = heads.data();
      for (u64 word = begin; word < end; ++word) {
        const u64 number = state * state_words + word;
        const u64 closed = closed_ != nullptr ? closed_[number] : 0;
        last = list_bits(low_bits(linked - word * 64) & ~closed, number, last);
      }
      if (last != heads.data() && !cancelled()) pull({heads.data(), last}, active, worker);
    });
  }
}

}  // namespace kleene::cpu
