#pragma once

#include <tuple>
#include <vector>

#include "engine/queries.hpp"

namespace kleene {

/// One query's labels, avoided nodes and cuts, for code that walks the stored edges on the host.
class Barriers {
 public:
  /// A list that this query shares with the last one is not read again.
  void use(const Queries& queries, std::size_t query);

  bool empty() const { return labels_from_ == nullptr && avoided_.empty() && cuts_.empty(); }

  /// Whether a walk may enter `head` from `tail` over an edge with this `arc_code`.
  bool admit(NodeId tail, NodeId head, std::uint32_t code) const;

 private:
  using CutKey = std::tuple<NodeId, NodeId, std::optional<LabelId>>;

  const std::vector<LabelId>* labels_from_ = nullptr;
  const std::vector<NodeId>* avoided_from_ = nullptr;
  const std::vector<Cut>* cuts_from_ = nullptr;
  /// All sorted.
  std::vector<LabelId> labels_;
  std::vector<NodeId> avoided_;
  std::vector<CutKey> cuts_;
};

}  // namespace kleene
