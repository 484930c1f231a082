#include "io/cell_collector.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>

#include "core/parallel.hpp"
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

/// Whole numbers in their one plain spelling, each followed by `ending`.
bool all_plain(const Names::Texts& cells, std::size_t count, std::string_view ending) {
  constexpr std::size_t exact_digits = 15;
  for (u64 i = 0; i < count; ++i) {
    std::string_view cell = cells[i];
    if (cell.empty()) continue;
    if (!cell.ends_with(ending)) return false;
    cell.remove_suffix(ending.size());
    if (cell == "0") continue;
    if (cell.starts_with('-')) cell.remove_prefix(1);
    if (cell.empty() || cell[0] == '0' || (!ending.empty() && cell.size() > exact_digits) ||
        !std::ranges::all_of(cell, is_digit))
      return false;
  }
  return true;
}

AttributeValues as_what_fits(const Names::Texts& cells, std::size_t count, bool decimal_commas,
                             unsigned threads) {
  // Rules can read text as any type, so a column that is empty today suits whatever they expect.
  if (cells.bytes.empty()) return as_text_values(cells, count, threads);
  if (auto integers = as_integers(cells, count, threads)) return *integers;
  if (auto reals = as_reals(cells, count, decimal_commas, threads)) return *reals;
  return as_text_values(cells, count, threads);
}

}  // namespace

void CellCollector::catch_up() {
  while (offsets_.size() <= count_) offsets_.push_back(bytes_.size());
}

Names::Texts CellCollector::take_cells() {
  catch_up();
  return {offsets_.finish(), bytes_.finish()};
}

void CellCollector::turn_to_codes() {
  coded_ = std::make_unique<Coded>();
  coded_->codes.append(number_all(coded_->names, take_cells(), count_, 1));
}

void CellCollector::append(std::span<const std::string_view> cells) {
  // One cell of each block is looked at. A word that is missed shows at the end.
  const auto filled = std::ranges::find_if_not(cells, &std::string_view::empty);
  if (!coded_ && filled != cells.end() &&
      DecimalMarks().parse(*filled).kind == ParsedNumber::none) {
    turn_to_codes();
  }
  if (coded_) {
    NameBatch batch(coded_->names);
    for (const std::string_view cell : cells) batch.add(cell);
    coded_->codes.append(batch.take_numbers());
    return;
  }
  for (const std::string_view cell : cells) {
    if (!cell.empty()) {
      catch_up();
      bytes_.append(cell);
    }
    ++count_;
  }
}

AttributeValues CellCollector::finish(bool decimal_commas, unsigned threads) {
  if (coded_) return TextValues{coded_->codes.finish(), coded_->names.finish()};
  return as_what_fits(take_cells(), count_, decimal_commas, threads);
}

AttributeValues CellCollector::finish_as_names(unsigned threads) {
  if (coded_) return finish(false, threads);
  const Names::Texts cells = take_cells();
  // pandas writes integers as `7.0` in a column that has empty cells.
  const bool numbers = all_plain(cells, count_, "") || all_plain(cells, count_, ".0");
  return numbers ? as_what_fits(cells, count_, false, threads)
                 : as_text_values(cells, count_, threads);
}

}  // namespace kleene
