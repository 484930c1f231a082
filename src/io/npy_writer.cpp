// NumPy's format, version 1.0: a header, then one line of the matrix for each query.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "io/answer_form.hpp"
#include "io/atomic_file.hpp"
#include "kleene/error.hpp"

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
    const StateRows values = rows.states.empty() ? StateRows{rows.integers, rows.reals} : rows.states[0];
    for (std::size_t row = 0; row < rows.nodes.size(); ++row) {
      Cell& cell = by_node_[rows.nodes[row]];
      if constexpr (std::is_same_v<Cell, double>) {
        cell = values.reals[row];
      } else {
        cell = values.integers.empty() ? 1 : static_cast<Cell>(values.integers[row]);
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
  // An unreached node holds the identity of the join.
  const StateInfo state = form.states.empty() ? StateInfo{} : form.states[0];
  if (form.states.size() > 1 || state.join == Join::flat || state.join == Join::all) {
    throw InputError("npy holds one state, joined by min, max or `or`: write others as tsv, csv or jsonl");
  }
  const bool max = state.join == Join::max;
  if (form.values == WeightKind::real) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return std::make_unique<NpyWriter<double>>(form, options.path, "<f8", max ? -infinity : infinity);
  }
  if (form.values == WeightKind::integer) {
    using Limits = std::numeric_limits<std::int64_t>;
    return std::make_unique<NpyWriter<std::int64_t>>(form, options.path, "<i8", max ? Limits::min() : Limits::max());
  }
  if (state.type == ValueType::bits) return std::make_unique<NpyWriter<std::int64_t>>(form, options.path, "<u8", 0);
  return std::make_unique<NpyWriter<std::uint8_t>>(form, options.path, "|b1", 0);
}

}  // namespace kleene
