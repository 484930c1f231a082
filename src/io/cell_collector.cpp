#include "io/cell_collector.hpp"

#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>

#include "core/parallel.hpp"
#include "graph/name_table.hpp"
#include "io/numbers.hpp"

namespace kleene {
namespace {

constexpr u64 grain = u64{1} << 16;

std::optional<AttributeValues> as_integers(const Names::Texts& cells, std::size_t count,
                                           unsigned threads) {
  const auto values = Array<i64>::uninitialised(count);
  std::atomic<bool> fits = true;
  parallel_for(count, grain, threads, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end && fits; ++i) {
      const ParsedNumber number = parse_number(cells[i]);
      const bool is_integer =
          number.kind == ParsedNumber::integer && number.as_integer != missing_integer;
      values[i] = is_integer ? number.as_integer : missing_integer;
      if (!is_integer && !cells[i].empty()) fits = false;
    }
  });
  return fits ? std::optional<AttributeValues>(Array<const i64>(values)) : std::nullopt;
}

/// A column of integers, some too large, stays text: as reals they would lose digits.
std::optional<AttributeValues> as_reals(const Names::Texts& cells, std::size_t count,
                                        bool decimal_commas, unsigned threads) {
  const auto values = Array<double>::uninitialised(count);
  std::atomic<bool> fits = true;
  bool any_real = false;
  DecimalMarks all_marks;
  std::mutex mutex;
  parallel_for(count, grain, threads, [&](u64 begin, u64 end) {
    DecimalMarks marks;
    bool real = false;
    for (u64 i = begin; i < end && fits; ++i) {
      const ParsedNumber number = decimal_commas ? marks.parse(cells[i]) : parse_number(cells[i]);
      values[i] = cells[i].empty() ? std::nan("") : number.as_real;
      real |= number.kind == ParsedNumber::real;
      const bool overflowed = std::abs(number.as_real) == std::numeric_limits<double>::max();
      if (overflowed || (number.kind == ParsedNumber::none && !cells[i].empty())) fits = false;
    }
    const std::lock_guard lock(mutex);
    all_marks.merge(marks);
    any_real |= real;
  });
  if (!fits || !any_real || all_marks.ambiguous()) return std::nullopt;
  return Array<const double>(values);
}

}  // namespace

void CellCollector::catch_up() {
  while (offsets_.size() <= count_) offsets_.push_back(bytes_.size());
}

void CellCollector::append(std::span<const std::string_view> cells) {
  for (const std::string_view cell : cells) {
    if (!cell.empty()) {
      catch_up();
      bytes_.append(cell);
    }
    ++count_;
  }
}

AttributeValues CellCollector::finish(bool decimal_commas, unsigned threads) {
  catch_up();
  const Names::Texts cells{offsets_.finish(), bytes_.finish()};
  if (auto integers = as_integers(cells, count_, threads)) return *integers;
  if (auto reals = as_reals(cells, count_, decimal_commas, threads)) return *reals;
  const auto codes = Array<u32>::uninitialised(count_);
  return TextValues{codes, number_all(cells, count_, codes.data())};
}

}  // namespace kleene
