// Lays a set system out for the device, and solves it there in one launch.
#include <algorithm>
#include <array>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/cuda/kernels/sets/parameters.cuh"
#include "backend/set_system.hpp"
#include "graph/grouping.hpp"
#include "kleene/error.hpp"

namespace kleene::cuda {
namespace {

namespace sets = device::sets;

/// How large the sets grow is known only afterwards. An arena that proves too small is replaced by
/// a larger one, and the work begins again.
constexpr u64 first_arena_bytes = u64{2} << 30;
constexpr u64 arena_growth = 4;
/// `Row::first` has 34 bits.
constexpr u64 most_arena_bytes = sizeof(sets::Word) << 34U;

/// Arrays that go into one buffer, whose address is not known yet.
class Packing {
 public:
  u64 bytes() const { return size_; }

  /// All of these come before any zeros.
  template <class T>
  void copy(const T*& pointer, std::type_identity_t<std::span<const T>> items) {
    const u64 offset = place(pointer, items.size());
    image_.resize(size_);
    std::ranges::copy(std::as_bytes(items), image_.data() + offset);
  }

  /// `list` is that of `sort_into_rows`.
  template <class T, class List>
  void copy(sets::Lists<T>& lists, u32 row_count, List list) {
    const auto [offsets, items] = sort_into_rows<u32, T>(row_count, list);
    copy(lists.offsets, offsets);
    copy(lists.items, items);
  }

  /// Zeros. Returns their offset.
  template <class T>
  u64 place(T*& pointer, u64 count) {
    const u64 offset = size_;
    size_ += (count * sizeof(T) + 15) / 16 * 16;
    links_.emplace_back(
        [&pointer, offset](std::byte* base) { pointer = reinterpret_cast<T*>(base + offset); });
    return offset;
  }

  /// Zeroes the rest of the buffer, and sets the pointers.
  void upload(const runtime::Gpu& gpu, const runtime::Buffer& buffer, Telemetry& telemetry) const {
    gpu.upload(buffer.data(), image_, telemetry);
    gpu.fill(buffer.data() + image_.size(), 0, buffer.size() - image_.size());
    for (const auto& link : links_) link(buffer.data());
  }

 private:
  std::vector<std::byte> image_;
  u64 size_ = 0;
  std::vector<std::function<void(std::byte*)>> links_;
};

/// Returns the number of family words.
u64 pack_families(const SetSystem& system, sets::Parameters& p, Packing& packing) {
  std::vector<sets::FamilyWord> words;
  std::vector<u32> offsets{0};
  std::vector<u32> member_sets;
  std::vector<sets::Membership> memberships;
  std::vector<u32> seeds(system.set_count, no_node);
  seeds[0] = 0;
  for (u32 family = 0; family < system.family_count(); ++family) {
    for (const auto [column, set, entry] : system.family(family)) {
      if (words.size() == offsets.back() || words.back().index != column / 32) {
        words.push_back({column / 32, 0, static_cast<u32>(member_sets.size())});
      }
      words.back().bits |= 1U << column % 32;
      member_sets.push_back(set);
      memberships.push_back({family, static_cast<u32>(words.size() - 1), column % 32, entry});
      seeds[entry] = column;
    }
    offsets.push_back(static_cast<u32>(words.size()));
  }
  packing.copy(p.families.offsets, offsets);
  packing.copy(p.families.items, words);
  packing.copy(p.member_sets, member_sets);
  packing.copy(p.seeds, seeds);
  packing.copy(p.memberships, system.set_count, [&](auto add) {
    for (std::size_t at = 0; at < member_sets.size(); ++at) add(member_sets[at], memberships[at]);
  });
  return words.size();
}

Packing pack(const SetSystem& system, sets::Parameters& p) {
  p.set_count = system.set_count;
  p.join_count = static_cast<u32>(system.joins.size());
  p.wanted_count = static_cast<u32>(system.wanted.size());
  p.word_count = (system.column_count + 31) / 32;
  p.stripe_shift = std::max<u32>(std::bit_width((p.word_count - 1) / 32), 5);

  Packing packing;
  const auto for_each_copy = [&](auto visit) {
    for (u32 from = 0; from < system.set_count; ++from) {
      for (u64 at = system.copies.offsets[from]; at < system.copies.offsets[from + 1]; ++at) {
        visit(from, system.copies.neighbours[at]);
      }
    }
  };
  packing.copy(p.copies, system.set_count, for_each_copy);
  packing.copy(p.inputs, system.set_count,
               [&](auto add) { for_each_copy([&](u32 from, u32 to) { add(to, from); }); });
  std::vector<sets::Join> joins;
  joins.reserve(system.joins.size());
  for (const auto [left, family, into] : system.joins) joins.push_back({left, family, into});
  packing.copy(p.joins, joins);
  packing.copy(p.levels, system.levels());
  packing.copy(p.wanted, system.wanted);
  const u64 family_words = pack_families(system, p, packing);

  packing.place(p.progress, 1);
  packing.place(p.sets, system.set_count);
  packing.place(p.queued_for, system.set_count);
  packing.place(p.queues, u64{2} * system.set_count);
  packing.place(p.grown_residues, system.family_count());
  packing.place(p.grown, family_words);
  return packing;
}

/// If every set were full: three rows each and the harvest, with what they outgrew on the way.
u64 full_arena_bytes(const sets::Parameters& p) {
  return (u64{6} * p.set_count + p.wanted_count) * std::bit_ceil(p.word_count) * sizeof(sets::Word);
}

std::vector<ColumnSet> fetch(const runtime::Gpu& gpu, const sets::Parameters& p,
                             const sets::Outcome& outcome, std::span<const sets::Row> rows,
                             Telemetry& telemetry) {
  const auto words = Array<sets::Word>::uninitialised(outcome.harvest_end - outcome.harvest_begin);
  if (!words.empty()) {
    gpu.download(std::as_writable_bytes(std::span(words)), p.arena + outcome.harvest_begin,
                 telemetry);
  }
  std::vector<ColumnSet> result(rows.size());
  ColumnSet growing;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].count == 0) continue;
    growing.clear();
    for (const auto [index, bits] :
         words.subspan(rows[at].first - outcome.harvest_begin, rows[at].count)) {
      growing.append(index / 2, u64{bits} << index % 2 * 32);
    }
    result[at] = growing;
  }
  return result;
}

}  // namespace

SetSolution CudaBackend::solve_sets(const SetJob& job, Telemetry& telemetry) {
  sets::Parameters p{};
  Packing packing = pack(job.system, p);
  const u64 output_bytes = sizeof(sets::Outcome) + p.wanted_count * sizeof(sets::Row);
  // The pool rounds sizes up by an eighth at most.
  const u64 budget = job.budget_bytes - std::min(job.budget_bytes / 9, u64{4} << 20);

  const u64 block_bytes = u64{sets::block_threads / 32} * p.word_count * sizeof(u32);
  const bool shared = block_bytes <= gpu_->shared_bytes_per_block();
  const auto blocks = static_cast<unsigned>(
      std::clamp<u64>(shared ? ~u64{0} : budget / 4 / block_bytes, 1, info().processors));
  if (!shared) packing.place(p.accumulators, blocks * block_bytes / sizeof(u32));
  packing.place(p.arena, 0);
  const u64 fixed_bytes = job.taken_bytes + packing.bytes() + output_bytes + 512;
  if (fixed_bytes >= budget) refuse_sets(job, fixed_bytes, fixed_bytes + full_arena_bytes(p));
  const u64 most = std::min({budget - fixed_bytes, full_arena_bytes(p), most_arena_bytes});

  const Pipeline& pipeline = kernels_.load(sets_source(shared), telemetry);
  const std::array stages = {Stage{pipeline.kernel("solve"),
                                   {blocks},
                                   {sets::block_threads},
                                   shared ? static_cast<unsigned>(block_bytes) : 0,
                                   true}};
  const std::array outputs = {KernelOutput{output_bytes}};
  p.cancelled = &signals_.data<device::Signals>()->cancelled;
  p.slice_cycles = slice_cycles_;
  for (u64 arena = std::min(first_arena_bytes, most);;
       arena = std::min(arena * arena_growth, most)) {
    const runtime::Buffer memory = gpu_->device_memory().allocate(packing.bytes() + arena);
    packing.upload(*gpu_, memory, telemetry);
    p.arena_words = arena / sizeof(sets::Word);
    *signals_.data<device::Signals>() = {};
    const std::array inputs = {by_value(p)};
    Ticket launch;
    Bytes output;
    sets::Outcome outcome{};
    do {
      launch = {};
      launch = pipeline.submit(
          {.stages = stages, .inputs = inputs, .outputs = outputs, .replay = false}, &telemetry);
      output = wait(launch, job.control, telemetry)[0];
      outcome = view_as<sets::Outcome>(output)[0];
    } while (outcome.stop == sets::paused);
    if (outcome.stop == sets::cancelled) throw Interrupted("interrupted");
    if (outcome.stop == sets::running) {
      const auto rows = view_as<sets::Row>(output.subspan(sizeof outcome));
      return {.sets = fetch(*gpu_, p, outcome, rows, telemetry),
              .rounds = outcome.rounds,
              .peak_bytes = job.taken_bytes + memory.size()};
    }
    if (arena == most) {
      refuse_sets(job, fixed_bytes + outcome.harvest_end * sizeof(sets::Word),
                  fixed_bytes + full_arena_bytes(p));
    }
  }
}

}  // namespace kleene::cuda
