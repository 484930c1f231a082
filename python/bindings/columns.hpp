#pragma once

#include <vector>

#include "buffer.hpp"
#include "job.hpp"

namespace kleene::python {

/// Gathers an answer, or a chunk of one, in the arrays that `Answer` in _core.pyi describes.
class Columns final : public Sink {
 public:
  explicit Columns(const Job& job);

  void rows(const Rows& rows) override;
  void summaries(std::size_t first_query, std::span<const Summary> summaries) override;
  void per_node(std::span<const std::uint64_t> queries) override { counts_.append(queries); }
  void count(std::uint64_t rows) override { row_count_ = rows; }

  std::size_t row_count() const { return row_count_; }
  /// Needs the GIL.
  nb::dict release();

 private:
  struct State {
    nb::dlpack::dtype type;
    Buffer values{};
    Buffer marks{};
  };

  void end_run();
  void push_value(Buffer& column, const Number& value) const;
  void release_rows(nb::dict& answer);

  Output output_;
  bool paths_;
  WeightKind kind_;
  std::size_t row_count_ = 0;

  /// A run is the consecutive rows of one query.
  std::int64_t run_query_ = 0;
  std::int64_t run_rows_ = 0;
  Buffer queries_;
  Buffer counts_;
  Buffer nodes_;
  Buffer values_;
  Buffer maxima_;
  Buffer path_sizes_;
  Buffer path_nodes_;
  Buffer path_edges_;
  Buffer path_labels_;
  std::vector<State> states_;
};

inline nb::dlpack::dtype dtype_of(WeightKind values) {
  if (values == WeightKind::none) return nb::dtype<bool>();
  return values == WeightKind::real ? nb::dtype<double>() : nb::dtype<std::int64_t>();
}

}  // namespace kleene::python
