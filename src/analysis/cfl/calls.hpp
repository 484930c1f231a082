// Where each call may return, for a search that steps over calls.
#pragma once

#include <span>
#include <vector>

#include "analysis/cfl/reduction.hpp"

namespace kleene::grammar {

class Calls {
 public:
  /// The returns that a call gets to only through calls nested `height` deep, itself included.
  struct Layer {
    u64 height = 0;
    ColumnSet returns{};
  };
  struct Call {
    Place caller{};
    u32 site = 0;
    Place entry{};
    /// By rising height.
    std::vector<Layer> layers{};
  };

  /// `gains` are those of `reduction.system`, which wants every return.
  Calls(const Unfolding& cells, const Reduction& reduction,
        std::span<const std::vector<SetGain>> gains, const Means& means);

  /// Both calls and returns are in an order that no other query changes.
  std::span<const Call> from(Place caller) const;
  /// Where the caller goes on.
  Place after(u32 return_number) const { return afters_[return_number]; }
  u64 bytes() const { return bytes_; }

 private:
  void add_family(const Unfolding& cells, const Reduction& reduction,
                  std::span<const SetSystem::Join> joins,
                  std::span<const std::vector<SetGain>> gains, const Means& means);

  std::vector<Call> calls_;
  std::vector<Place> afters_;
  u64 bytes_ = 0;
};

}  // namespace kleene::grammar
