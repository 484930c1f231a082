// NumPy's format, version 1.0: a header, then one line of the matrix for each query.
#include <fmt/core.h>

#include <bit>

#include "core/atomic_file.hpp"
#include "graph/dense_lines.hpp"
#include "io/answer_form.hpp"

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

std::string_view type_of(WeightKind cells, std::span<const StateInfo> states) {
  if (cells == WeightKind::none) return "|b1";
  if (!states.empty() && states[0].type == ValueType::bits) return "<u8";
  return cells == WeightKind::integer ? "<i8" : "<f8";
}

class NpyWriter final : public RowsOnlyWriter {
 public:
  NpyWriter(const AnswerForm& form, const std::string& path)
      : lines_(form.graph.node_count(), form.targets, form.values, form.states),
        file_(path),
        query_count_(form.query_count()),
        pending_(npy_header(type_of(lines_.cells(), form.states), query_count_, lines_.columns())) {
  }

  void rows(const Rows& rows) override {
    begin_lines(rows.query + 1);
    lines_.put(rows, last_line());
  }

  void finish() override {
    begin_lines(query_count_);
    file_.write(pending_);
    file_.commit();
  }

 private:
  void begin_lines(std::size_t end) {
    for (; begun_ < end; ++begun_) {
      if (pending_.size() >= flush_bytes) {
        file_.write(pending_);
        pending_.clear();
      }
      pending_.resize(pending_.size() + lines_.line_bytes());
      lines_.clear(last_line());
    }
  }

  char* last_line() { return &pending_[pending_.size() - lines_.line_bytes()]; }

  DenseLines lines_;
  AtomicFile file_;
  std::size_t query_count_;
  std::size_t begun_ = 0;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Writer> make_npy_writer(const AnswerForm& form, const WriteOptions& options) {
  return std::make_unique<NpyWriter>(form, options.path);
}

}  // namespace kleene
