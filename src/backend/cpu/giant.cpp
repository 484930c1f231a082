// A short search marks the surroundings of a hub, and then each node that has a marked neighbour is
// marked too. That reads about one cache line of each row, as Afforest's sampling does, but all
// else that it touches is a bitmap, which each thread keeps in its own cache.
#include "backend/cpu/giant.hpp"

#include "backend/cpu/operators.hpp"

namespace kleene::cpu {
namespace {

constexpr u64 chunk_words = chunk_slots / 64;
using Samples = std::array<NodeId, 128>;

/// The program of a pull that notes which nodes of one chunk have a marked neighbour.
struct Touching {
  struct Offer {};
  static constexpr u32 first_stride = 2;
  static constexpr u32 lookahead = 0;

  std::array<u64, chunk_words> found{};

  static Offer offer(Slot /*tail*/, AnyWeights /*weights*/, u64 /*arc*/) { return {}; }
  static bool restrict(Offer& /*offer*/, u32 /*row*/, u32 /*place*/) { return true; }

  bool absorb(Slot head, std::span<const Offer> offers, u32 /*avoiding*/) {
    found[head / 64 % chunk_words] |= u64{!offers.empty()} << (head % 64);
    return !offers.empty();
  }
};

void mark_surroundings(const Side& out, NodeId hub, u64 wanted, u64* marks) {
  constexpr u32 most_rounds = 16;
  std::vector<NodeId> queue{hub};
  marks[hub / 64] |= bit_of(hub);
  for (u64 round = 0, next = 0; round < most_rounds; ++round) {
    for (const u64 end = queue.size(); next < end && queue.size() < wanted; ++next) {
      const u64 size = queue.size();
      const u64 count = std::min(out.degree(queue[next]), wanted);
      const NodeId* heads = out.neighbours + out.offsets[queue[next]];
      queue.resize(size + count);
      queue.resize(size +
                   claim_bits(marks, heads, static_cast<u32>(count), queue.data() + size, false));
    }
  }
}

void sweep(const Product& graph, NodeId node_count, Team team, std::span<u64> marks) {
  team.share(marks.size(), chunk_words, [&](u64 begin, u64 end, unsigned) {
    std::array<Slot, chunk_slots> heads;
    Slot* last = heads.data();
    for (u64 word = begin; word < end; ++word)
      last = list_bits(low_bits(node_count - word * 64) & ~marks[word], word, last);
    vectorised([&] {
      Touching program;
      Pull(program, graph, marks.data())({heads.data(), last});
      // Only now, since each store takes the line from the other threads.
      for (u64 word = begin; word < end; ++word)
        poke(marks[word], marks[word] | program.found[word - begin]);
    });
  });
}

}  // namespace

std::vector<u64> find_giant(const Layout& layout, unsigned threads) {
  Product graph(layout, {});
  // Either way along an arc stays in the component.
  const Side out = graph.in = graph.out;
  Samples samples;
  for (u64 at = 0; at < samples.size(); ++at)
    samples[at] = out.neighbours[at * graph.arc_count / samples.size()];

  std::vector<u64> marks(words_for(layout.node_count));
  const NodeId hub = std::ranges::max(samples, {}, [&](NodeId node) { return out.degree(node); });
  mark_surroundings(out, hub, layout.node_count / 16, marks.data());

  const auto marked = [&](NodeId node) { return test_bit(marks.data(), node) != 0; };
  const auto next_to_be = [&](NodeId node) {
    const std::span some(out.neighbours + out.offsets[node], std::min<u64>(out.degree(node), 64));
    return !marked(node) && std::ranges::any_of(some, marked);
  };
  // The samples foretell what a sweep would gain.
  for (;;) {
    const auto left = std::ssize(samples) - std::ranges::count_if(samples, marked);
    if (std::ranges::count_if(samples, next_to_be) < 4 + left / 16)
      return left < std::ssize(samples) / 2 ? marks : std::vector<u64>();
    sweep(graph, layout.node_count, Team{threads}, marks);
  }
}

}  // namespace kleene::cpu
