// TSV, CSV and JSON Lines as one thing: lines of fields, with fixed text between them. Answers come
// by the hundred million, so a field is formatted in place, in a few nanoseconds.
#pragma once

#include <cmath>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/growing_array.hpp"
#include "graph/names.hpp"
#include "io/numbers.hpp"
#include "kleene/write.hpp"

namespace kleene {

/// One thread's text. Each `add` gives the next field, and the last column's ends the line.
class Lines {
 public:
  Lines(OutputFormat format, std::span<const std::string> columns);

  OutputFormat format() const { return format_; }
  std::string_view text() const { return {static_cast<const char*>(bytes_.data()), size_}; }
  void clear() { size_ = 0; }

  /// A field that is already in the format.
  void add_formatted(std::string_view field) { end_field(copy(begin_field(field.size()), field)); }
  void add_text(std::string_view text);

  /// Adds again the part of `text()` that an earlier field of this column, not the last, made.
  void repeat_field(std::size_t begin, std::size_t size) {
    constexpr std::size_t block = 32;
    bytes_.reserve(size_ + size + block);
    char* const text = static_cast<char*>(bytes_.data());
    // A fixed length is far quicker than an exact one.
    std::memmove(text + size_, text + begin, block);
    if (size > block) std::memcpy(text + size_, text + begin, size);
    size_ += size;
    ++column_;
  }

  void add_name(const Names& names, u32 number) {
    if (const auto* texts = std::get_if<Names::Texts>(&names.storage())) {
      return add_text((*texts)[number]);
    }
    const auto* listed = std::get_if<Names::Integers>(&names.storage());
    const i64 value = listed != nullptr ? (*listed)[number]
                                        : std::get<Names::Numbered>(names.storage()).first + number;
    char* out = begin_field(max_number_length + 2);
    if (json()) *out++ = '"';
    out = print_number(out, value);
    if (json()) *out++ = '"';
    end_field(out);
  }

  template <class Value>
  void add_number(Value value) {
    if constexpr (std::is_floating_point_v<Value>) {
      // JSON has no infinity, but a number too large for a float reads back as one.
      if (json() && std::isinf(value)) return add_formatted(value > 0 ? "1e999" : "-1e999");
    }
    end_field(print_number(begin_field(max_number_length), value));
  }

 private:
  /// What follows a field takes at most this.
  static constexpr std::size_t end_room = 2;

  static char* copy(char* out, std::string_view text) {
    std::memcpy(out, text.data(), text.size());
    return out + text.size();
  }

  bool json() const { return format_ == OutputFormat::jsonl; }

  char* begin_field(std::size_t room) {
    bytes_.reserve(size_ + key_room_ + room + end_room);
    char* const out = static_cast<char*>(bytes_.data()) + size_;
    return json() ? copy(out, keys_[column_]) : out;
  }

  void end_field(char* out) {
    const bool last = ++column_ == column_count_;
    if (last) column_ = 0;
    if (last && json()) *out++ = '}';
    *out++ = last ? '\n' : separator_;
    size_ = static_cast<std::size_t>(out - static_cast<char*>(bytes_.data()));
  }

  OutputFormat format_;
  char separator_;
  std::size_t column_count_;
  /// For JSON: what stands before each column's field.
  std::vector<std::string> keys_;
  std::size_t key_room_ = 0;
  std::size_t column_ = 0;
  GrowingBytes bytes_;
  std::size_t size_ = 0;
  std::string escaped_;
};

}  // namespace kleene
