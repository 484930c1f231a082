// NumPy's format, version 1.0: a header, then one line of the matrix for each query.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "io/answer_form.hpp"
#include "io/atomic_file.hpp"

namespace kleene {
namespace {

static_assert(std::endian::native == std::endian::little);

std::string npy_header(std::string_view type, std::size_t lines, std::size_t columns) {
  constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
  constexpr char text_length = 118;  // The matrix then starts at byte 128, which is aligned.
  const std::string text = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}", type, lines, columns);
  return fmt::format("{}{}{}{:{}}\n", magic, text_length, '\0', text, text_length - 1);
}

template <class Cell>
class NpyWriter final : public RowsOnlyWriter {
 public:
  NpyWriter(const AnswerForm& form, const std::string& path, std::string_view type, Cell unreached)
      : file_(path),
        query_count_(form.query_count()),
        targets_(form.targets),
        unreached_(unreached),
        by_node_(form.graph.node_count(), unreached),
        pending_(npy_header(type, query_count_, targets_ ? targets_->size() : by_node_.size())) {}

  void rows(const Rows& rows) override {
    complete_lines(rows.query);
    for (std::size_t row = 0; row < rows.nodes.size(); ++row) {
      Cell& cell = by_node_[rows.nodes[row]];
      if constexpr (std::is_same_v<Cell, double>) {
        cell = rows.reals[row];
      } else if constexpr (std::is_same_v<Cell, std::int64_t>) {
        cell = rows.integers[row];
      } else {
        cell = 1;
      }
    }
  }

  void finish() override {
    complete_lines(query_count_);
    file_.write(pending_);
    file_.commit();
  }

 private:
  void complete_lines(std::size_t end) {
    constexpr std::size_t flush_bytes = 1 << 18;
    for (; query_ < end; ++query_) {
      if (targets_) {
        for (const NodeId node : *targets_) append(&by_node_[node], 1);
        for (const NodeId node : *targets_) by_node_[node] = unreached_;
      } else {
        append(by_node_.data(), by_node_.size());
        std::ranges::fill(by_node_, unreached_);
      }
      if (pending_.size() < flush_bytes) continue;
      file_.write(pending_);
      pending_.clear();
    }
  }

  void append(const Cell* cells, std::size_t count) {
    pending_.append(reinterpret_cast<const char*>(cells), count * sizeof(Cell));
  }

  AtomicFile file_;
  std::size_t query_count_;
  std::optional<std::vector<NodeId>> targets_;
  Cell unreached_;
  /// The values of `query_`, so far.
  std::vector<Cell> by_node_;
  std::size_t query_ = 0;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Writer> make_npy_writer(const AnswerForm& form, const WriteOptions& options) {
  if (form.values == WeightKind::real) {
    return std::make_unique<NpyWriter<double>>(form, options.path, "<f8",
                                               std::numeric_limits<double>::infinity());
  }
  if (form.values == WeightKind::integer) {
    return std::make_unique<NpyWriter<std::int64_t>>(form, options.path, "<i8",
                                                     std::numeric_limits<std::int64_t>::max());
  }
  return std::make_unique<NpyWriter<std::uint8_t>>(form, options.path, "|b1", 0);
}

}  // namespace kleene
