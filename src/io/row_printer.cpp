#include "io/row_printer.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

#include "core/parallel.hpp"
#include "io/escape.hpp"

namespace kleene {
namespace {

constexpr std::size_t piece_rows = 1 << 14;
constexpr std::size_t gathered_rows = 1 << 20;

/// Text is copied in whole blocks, which is far quicker than an exact length. Both the source and
/// the destination have a spare block after them.
constexpr std::size_t block = 32;

char* copy_blocks(char* out, const char* text, std::size_t size) {
  std::memcpy(out, text, block);
  for (std::size_t done = block; done < size; done += block) {
    std::memcpy(out + done, text + done, block);
  }
  return out + size;
}

template <class T>
void append(std::vector<T>& column, std::span<const T> items, std::size_t first,
            std::size_t count) {
  if (!items.empty()) column.insert(column.end(), &items[first], &items[first] + count);
}

}  // namespace

RowPrinter::RowPrinter(const AnswerForm& form, Table& table, unsigned threads)
    : form_(form), table_(table), threads_(thread_count(threads)), states_(form.states.size()) {
  for (const StateInfo& state : form.states)
    value_room_ += max_number_length + state.name.size() + 4;
}

void RowPrinter::add(const Rows& rows) {
  const std::size_t most_rows = gathered_rows / std::max<std::size_t>(states_.size(), 1);
  for (std::size_t first = 0; first < rows.nodes.size();) {
    const std::size_t count = std::min(rows.nodes.size() - first, most_rows - nodes_.size());
    append(nodes_, rows.nodes, first, count);
    append(integers_, rows.integers, first, count);
    append(reals_, rows.reals, first, count);
    for (std::size_t state = 0; state < states_.size(); ++state) {
      append(states_[state].integers, rows.states[state].integers, first, count);
      append(states_[state].reals, rows.states[state].reals, first, count);
      append(states_[state].marks, rows.states[state].marks, first, count);
    }
    runs_.push_back({rows.query, nodes_.size()});
    first += count;
    if (nodes_.size() == most_rows) flush();
  }
}

void RowPrinter::add_node_field(NodeId node, Fields& fields, std::string& id) const {
  id.clear();
  form_.graph.append_id(node, id);
  append_field(table_.format(), id, fields.bytes);
  if (form_.values != WeightKind::none && states_.empty()) fields.bytes += table_.before(2);
  fields.offsets.push_back(fields.bytes.size());
}

char* RowPrinter::print_states(char* out, std::size_t row) const {
  const bool json = table_.format() == OutputFormat::jsonl;
  for (std::size_t state = 0; state < states_.size(); ++state) {
    const StateColumn& column = states_[state];
    const ValueType type = form_.states[state].type;
    out = print_word(out, table_.before(2 + state));
    if (column.marks[row] == Mark::unset) {
      out = print_word(out, json ? "null" : "");
    } else if (column.marks[row] == Mark::top) {
      out = print_word(out, json ? R"("top")" : "top");
    } else if (type == ValueType::real) {
      out = print_number(out, column.reals[row], table_.format());
    } else if (type == ValueType::boolean) {
      out = print_word(out, column.integers[row] != 0 ? "true" : "false");
    } else if (type == ValueType::bits) {
      out = print_number(out, static_cast<std::uint64_t>(column.integers[row]));
    } else {
      out = print_number(out, column.integers[row]);
    }
  }
  return out;
}

std::string_view RowPrinter::format_piece(std::size_t begin, std::size_t end,
                                          std::string& buffer) const {
  const bool shared = node_fields_.offsets.size() > 1;
  Fields own;
  std::string text;
  if (!shared) {
    for (std::size_t row = begin; row < end; ++row) add_node_field(nodes_[row], own, text);
    own.bytes.append(block, ' ');
  }
  const char* const bytes = (shared ? node_fields_ : own).bytes.data();
  const std::size_t* const offsets = (shared ? node_fields_ : own).offsets.data();
  const bool braced = table_.format() == OutputFormat::jsonl;

  std::size_t used = 0;
  auto run = std::ranges::upper_bound(runs_, begin, {}, &Run::end);
  for (std::size_t row = begin; row < end; ++run) {
    text = table_.before(0);
    append_field(table_.format(), form_.query_name(run->query), text);
    text += table_.before(1);
    const std::size_t lead = text.size();
    text.append(block, ' ');
    for (const std::size_t last = std::min(end, run->end); row < last; ++row) {
      const std::size_t* const field = offsets + (shared ? nodes_[row] : row - begin);
      const std::size_t length = field[1] - field[0];
      const std::size_t needed = used + lead + length + value_room_ + 2 * block;
      if (needed > buffer.size()) buffer.resize(2 * needed);
      char* out = copy_blocks(buffer.data() + used, text.data(), lead);
      out = copy_blocks(out, bytes + field[0], length);
      if (!states_.empty()) {
        out = print_states(out, row);
      } else if (form_.values != WeightKind::none) {
        out = form_.values == WeightKind::real ? print_number(out, reals_[row])
                                               : print_number(out, integers_[row]);
      }
      if (braced) *out++ = '}';
      *out++ = '\n';
      used = out - buffer.data();
    }
  }
  return {buffer.data(), used};
}

void RowPrinter::flush() {
  const std::size_t count = nodes_.size();
  rows_seen_ += count;
  if (node_fields_.bytes.empty() && rows_seen_ > 2 * std::uint64_t{form_.graph.node_count()}) {
    std::string id;
    for (NodeId node = 0; node < form_.graph.node_count(); ++node) {
      add_node_field(node, node_fields_, id);
    }
    node_fields_.bytes.append(block, ' ');
  }

  // An exception must not leave a thread, and no piece may be written after one that failed.
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads_) if (count > piece_rows)
  {
    std::string buffer;
#pragma omp for ordered schedule(dynamic)
    for (std::size_t begin = 0; begin < count; begin += piece_rows) {
      std::string_view lines;
      std::exception_ptr unformatted;
      try {
        lines = format_piece(begin, std::min(count, begin + piece_rows), buffer);
      } catch (...) {
        unformatted = std::current_exception();
      }
#pragma omp ordered
      try {
        if (!failure) failure = unformatted;
        if (!failure) table_.write_lines(lines);
      } catch (...) {
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
  runs_.clear();
  nodes_.clear();
  integers_.clear();
  reals_.clear();
  for (StateColumn& column : states_) column = {};
}

}  // namespace kleene
