#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/growing_array.hpp"
#include "portable/types.hpp"

struct gzFile_s;

namespace kleene {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Whole lines of a file. The last ends in '\n' like the others and `padding` bytes can be read
/// past it, so a scanner may load whole words and need not check for the end within a line.
struct Block {
  static constexpr std::size_t padding = 32;

  std::string_view text;
  std::string_view file;
  u64 first_line = 1;

  const char* begin() const { return text.data(); }
  const char* end() const { return text.data() + text.size(); }
  u64 line_of(const char* at) const;
  /// "file:line: message", for the line that holds `at`.
  std::string located(const char* at, std::string_view message) const;
  [[noreturn]] void fail(const char* at, std::string_view message) const;
};

/// How a format's text may be divided.
struct Records {
  /// The length of the whole records at the start of some lines; unset if each line is one.
  std::function<std::size_t(std::string_view)> whole_prefix{};
  std::size_t max_bytes = std::size_t{16} << 20;
};

/// A text file, or standard input for "-", read once from start to end as UTF-8.
class TextInput {
 public:
  explicit TextInput(const std::string& path);

  /// How messages refer to it.
  const std::string& name() const { return name_; }
  [[noreturn]] void fail(std::string_view message) const;

  /// Some of the lines that come next, a few dozen KiB if there are that many. Empty at the end.
  /// They stay valid until the next call of `peek` or `take`.
  Block peek(const Records& records = {});
  /// Passes over the text of the last `peek` up to `at`.
  void skip_to(const char* at);
  /// Passes over the leading lines for which `is_skipped` holds, and returns the next one without
  /// passing over it. Empty at the end.
  Block peek_line(const std::function<bool(std::string_view)>& is_skipped,
                  const Records& records = {});

  /// Moves the next records, about half a megabyte of them, into `buffer`. Empty at the end.
  Block take(GrowingBytes& buffer, const Records& records = {});
  /// True if `take` has just one more block to give.
  bool nearly_done() const { return at_end_; }
  /// All that is left, with no line end added.
  std::string take_rest();

 private:
  std::size_t read_bytes(char* into, std::size_t count);
  std::size_t read_utf16(char* into, std::size_t room);
  std::size_t read_more(char* into, std::size_t count);
  void extend_pending(std::size_t count);
  void decode_start();
  std::size_t whole_records(std::string_view text, const Records& records) const;
  std::string_view pending() const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  /// An `iconv_t`, if the file is UTF-16.
  std::unique_ptr<void, int (*)(void*)> from_utf16_;
  std::string undecoded_;
  /// Read but not yet handed out: from `pending_begin_` up to the padding at the end.
  std::string pending_ = std::string(Block::padding, '\0');
  std::size_t pending_begin_ = 0;
  u64 line_ = 1;
  bool at_end_ = false;
  /// Lines end in a lone '\r', as some spreadsheets save them.
  bool carriage_returns_ = false;
};

}  // namespace kleene
