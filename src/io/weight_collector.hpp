// Weights from text. Whether a column is integer or real, how wide, and whether it is usable are
// known only at its end, so each block is parsed into a batch and the collector widens as it must.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/growing_array.hpp"
#include "graph/builder.hpp"
#include "io/numbers.hpp"
#include "io/text_input.hpp"

namespace kleene {

struct WeightRules {
  /// They are float64 even if all are written as integers.
  bool real = false;
  bool decimal_commas = false;
  /// Each is also used negated, so none may be infinite.
  bool negated = false;
};

/// What may make a column of weights unusable, each with its first line.
struct WeightFaults {
  struct Fault {
    u64 line = 0;
    std::string message;
  };

  Fault unsound;
  /// Harmless if the column holds fractions, since it is then real anyway.
  Fault oversized_integer;
  bool fractions = false;
  /// Harmless unless the marks are ambiguous.
  Fault doubtful_point;
  DecimalMarks marks;

  void merge(const WeightFaults& later);
  std::string first_message() const;
};

class WeightBatch {
 public:
  explicit WeightBatch(WeightRules rules) : rules_(rules) { clear(); }

  /// `weight` has at most 18 digits.
  void add_natural(u64 weight) { add_integer(static_cast<i64>(weight)); }
  /// Adds any text, on the line that holds `at`. Returns false if it is no number at all.
  bool add(std::string_view text, const Block& block, const char* at) {
    const std::size_t size = text.size();
    const u64 word = size <= sizeof(u64) ? load_bytes(text.data(), size) : 0;
    if (size == 0 || leading_digits(word) != size)
      return try_add(text) || add_doubtful(text, block, at);
    add_natural(value_of_digits(word, size));
    return true;
  }
  void clear();

 private:
  friend class WeightCollector;

  void add_integer(i64 weight) {
    if (real_) {
      reals_.push_back(static_cast<double>(weight));
    } else {
      integers_.push_back(weight);
    }
  }
  void add_real(double weight);
  /// Adds `text` only if it is a number that raises no doubt.
  bool try_add(std::string_view text);
  bool add_doubtful(std::string_view text, const Block& block, const char* at);

  WeightRules rules_;
  bool real_ = false;
  std::vector<i64> integers_;
  std::vector<double> reals_;
  WeightFaults faults_;
};

class WeightCollector {
 public:
  void append(const WeightBatch& batch);
  /// Sets the table's weights and their fault.
  void finish(EdgeTable& table);

 private:
  template <class T>
  void widen_to();

  /// In order of width.
  std::variant<GrowingArray<u8>, GrowingArray<u32>, GrowingArray<i64>, GrowingArray<double>> items_;
  WeightFaults faults_;
};

}  // namespace kleene
