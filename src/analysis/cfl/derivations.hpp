// Witnesses: for each row, a shortest walk that the grammar derives.
#pragma once

#include <memory>

#include "analysis/cfl/unfolding.hpp"
#include "engine/queries.hpp"
#include "kleene/result.hpp"

namespace kleene::grammar {

/// Adds witnesses to the rows of `queries` and passes them on. They are found on the host, from the
/// query alone, and so are the same on every device and in every batch.
class Derivations final : public RowsSink {
 public:
  Derivations(const Walks& walks, const Queries& queries, const Means& means, Sink& next);
  ~Derivations() override;

  void rows(const Rows& rows) override;

 private:
  class Search;

  const Walks& walks_;
  const Queries& queries_;
  const Means& means_;
  Sink& next_;
  std::size_t query_ = 0;
  std::unique_ptr<Search> search_;
};

}  // namespace kleene::grammar
