#pragma once

#include <vector>

#include "analysis/witness/tight_arcs.hpp"

namespace kleene {

/// Finds the witness of one target by searching from both ends. Between two calls it holds only
/// scratch, so it serves any query on its graph.
class PairSearch {
 public:
  /// The query must report `target`.
  Witness find(TightArcs& arcs, std::span<const NodeId> seeds, NodeId target);
  u64 bytes() const { return forward_.bytes() + backward_.bytes(); }

 private:
  /// The layers of a breadth-first search, as a stack of sets of places.
  class Layers {
   public:
    void make_room(std::size_t vertex_count);
    u64 bytes() const;
    std::size_t count() const { return starts_.size(); }
    std::span<const u32> top() const { return std::span(places_).subspan(starts_.back()); }
    /// A test for being in any layer, which an inner loop can keep in a register.
    auto holds() const {
      return [bits = bits_.data()](u32 place) { return (bits[place / 64] >> place % 64 & 1) != 0; };
    }

    void open() { starts_.push_back(static_cast<u32>(places_.size())); }
    /// To the top layer, unless some layer has it.
    void add(u32 place);
    void pop();
    /// Opens a layer, and calls `expand(place)` for each of the one below.
    template <class Expand>
    void open_from_top(Expand expand);

   private:
    Array<u64> bits_;
    std::vector<u32> places_;
    std::vector<u32> starts_;
  };

  void meet(TightArcs& arcs);
  template <bool Leaving>
  void grow(TightArcs& arcs);
  void cross(TightArcs& arcs);
  Step step_into(TightArcs& arcs, NodeId node, u64 states);

  Layers forward_;
  Layers backward_;
  /// Vertices that both sides have reached.
  std::vector<u32> touching_;
};

}  // namespace kleene
