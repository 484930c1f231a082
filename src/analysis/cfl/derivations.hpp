// Witnesses: for each row, a walk that the grammar derives.
#pragma once

#include <optional>

#include "analysis/cfl/routes.hpp"
#include "engine/queries.hpp"
#include "kleene/result.hpp"

namespace kleene::grammar {

/// Adds witnesses to the rows of `queries` and passes them on. Each depends on its query alone, and
/// so is the same on every device and in every batch.
class Derivations final : public RowsSink {
 public:
  Derivations(const Walks& walks, const Calls& calls, const Queries& queries, const Means& means,
              Sink& next);

  void rows(const Rows& rows) override;

 private:
  /// The route through a passage, which all witnesses share.
  struct Inside {
    Route route{};
    /// In edges, once every passage below it has its own. It stops growing past the limit.
    std::optional<u64> length{};
  };
  struct PassageHash {
    std::size_t operator()(const Passage& key) const {
      return mix(PlaceHash()(key.entry), key.end);
    }
  };

  u64 length_of(const Route& route) const;
  void explain_passages(const Route& route);
  Witness unwind(const Route& route) const;
  Witness witness(NodeId node);

  const Walks& walks_;
  const Calls& calls_;
  const Queries& queries_;
  const Means& means_;
  Sink& next_;
  std::size_t query_ = 0;
  std::optional<RouteSearch> search_;
  tsl::robin_map<Passage, Inside, PassageHash> insides_;
  u64 bytes_ = 0;
};

}  // namespace kleene::grammar
