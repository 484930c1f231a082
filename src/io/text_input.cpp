#include "io/text_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

constexpr std::size_t peek_bytes = std::size_t{1} << 16;
constexpr std::size_t block_bytes = std::size_t{1} << 19;

/// Counting in bytes lets the compiler use the full width of a vector.
u64 count_lines(std::string_view text) {
  constexpr std::size_t step = 240;
  u64 lines = 0;
  for (; text.size() >= step; text.remove_prefix(step)) {
    u8 count = 0;
    for (std::size_t i = 0; i < step; ++i) count += static_cast<u8>(text[i] == '\n');
    lines += count;
  }
  return lines + static_cast<u64>(std::ranges::count(text, '\n'));
}

/// Empty if the bytes may be text.
std::string_view why_not_text(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kinds{{
      {"\xfd"
       "7zXZ",
       "is compressed with xz: pipe it through `xz -dc`, and give the file as -"},
      {"\x28\xb5\x2f\xfd",
       "is compressed with zstd: pipe it through `zstd -dc`, and give the file as -"},
      {"BZh91AY&SY",
       "is compressed with bzip2: pipe it through `bzip2 -dc`, and give the file as -"},
      {"PK\3\4", "is a zip archive or a workbook, not text: unpack it, or save it as CSV"},
      {"PAR1\x15", "is a Parquet file, not text: save it as CSV"},
      {"version https://git-lfs", "is a Git LFS pointer: fetch the file with `git lfs pull`"},
      {"<!DOCTYPE", "is a web page or XML, not a table: a download may have failed"},
      {"<?xml ", "is XML, not a table: save it as CSV"},
      {"\x89KLEENE\n",
       "is a saved graph, which is read only as a graph, from an uncompressed file"},
  }};
  for (const auto& [magic, why] : kinds) {
    if (start.starts_with(magic)) return why;
  }
  if (start.find('\0') == std::string_view::npos) return {};
  return "holds NUL bytes, so it is not text, or is UTF-16 without a byte-order mark";
}

}  // namespace

u64 Block::line_of(const char* at) const { return first_line + count_lines({begin(), at}); }

std::string Block::located(const char* at, std::string_view message) const {
  return fmt::format("{}:{}: {}", file, line_of(at), message);
}

void Block::fail(const char* at, std::string_view message) const {
  throw InputError(located(at, message));
}

TextInput::TextInput(const std::string& path)
    : name_(path == "-" ? "stdin" : path),
      file_(nullptr, gzclose),
      from_utf16_(nullptr, iconv_close) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(std::generic_category().message(errno));
  // zlib passes through what is not gzipped.
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) {
    close(descriptor);
    throw MemoryError("out of host memory");
  }
  gzbuffer(file_.get(), peek_bytes / 2);
  extend_pending(peek_bytes);
  decode_start();
}

void TextInput::fail(std::string_view message) const {
  throw InputError(fmt::format("{}: {}", name_, message));
}

void TextInput::decode_start() {
  if (pending().starts_with("\xff\xfe") || pending().starts_with("\xfe\xff")) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
      fail("is UTF-16, which this system cannot convert");
    from_utf16_.reset(converter);
    undecoded_ = pending();
    pending_begin_ = undecoded_.size();
    extend_pending(3 * peek_bytes);
  }
  if (pending().starts_with(byte_order_mark)) pending_begin_ += byte_order_mark.size();
  const std::string_view start = pending().substr(0, peek_bytes);
  if (const auto why = why_not_text(start); !why.empty()) fail(why);
  const std::size_t after_returns = start.find_first_not_of('\r', start.find_first_of("\r\n"));
  carriage_returns_ = after_returns != std::string_view::npos && start[after_returns] != '\n';
  if (carriage_returns_) std::ranges::replace(pending_, '\r', '\n');
}

std::size_t TextInput::read_bytes(char* into, std::size_t count) {
  if (at_end_) return 0;
  const std::size_t got = gzfread(into, 1, count, file_.get());
  const int cause = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail(std::generic_category().message(cause));
  if (status == Z_MEM_ERROR) throw MemoryError("out of host memory");
  if (status == Z_BUF_ERROR) fail("the gzip data is cut off");
  if (status != Z_OK) fail("the gzip data is damaged");
  at_end_ = got < count;
  return got;
}

std::size_t TextInput::read_utf16(char* into, std::size_t room) {
  // Two bytes become at most three.
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(room / 3 * 2);
  std::size_t left = kept + read_bytes(undecoded_.data() + kept, undecoded_.size() - kept);
  char* in = undecoded_.data();
  char* out = into;
  iconv(from_utf16_.get(), &in, &left, &out, &room);
  // Part of one character may wait for the next read.
  if (left >= (at_end_ ? 1 : 4)) fail("starts as UTF-16, but is cut off or damaged");
  undecoded_.assign(in, left);
  return static_cast<std::size_t>(out - into);
}

std::size_t TextInput::read_more(char* into, std::size_t count) {
  const std::size_t got = from_utf16_ ? read_utf16(into, count) : read_bytes(into, count);
  if (carriage_returns_) std::replace(into, into + got, '\r', '\n');
  return got;
}

std::string_view TextInput::pending() const {
  return {pending_.data() + pending_begin_, pending_.size() - pending_begin_ - Block::padding};
}

void TextInput::extend_pending(std::size_t count) {
  pending_.erase(0, std::exchange(pending_begin_, 0));
  const std::size_t size = pending().size();
  pending_.resize(size + count + Block::padding);
  pending_.resize(size + read_more(pending_.data() + size, count) + Block::padding);
}

std::size_t TextInput::whole_records(std::string_view text, const Records& records) const {
  const std::string_view lines = text.substr(0, text.rfind('\n') + 1);
  const std::size_t length = records.whole_prefix ? records.whole_prefix(lines) : lines.size();
  if (length == 0 && text.size() >= records.max_bytes) {
    throw InputError(fmt::format("{}:{}: a {} is longer than the limit of {} MiB", name_, line_,
                                 lines.empty() ? "line" : "quoted field", records.max_bytes >> 20));
  }
  return length;
}

Block TextInput::peek(const Records& records) {
  if (!at_end_ && pending().size() < peek_bytes / 2) extend_pending(peek_bytes);
  while (!at_end_) {
    const std::size_t length = whole_records(pending(), records);
    if (length != 0) return {pending().substr(0, length), name_, line_};
    extend_pending(std::max(peek_bytes, pending().size()));
  }
  if (!pending().empty() && pending().back() != '\n') {
    pending_.insert(pending_.size() - Block::padding, 1, '\n');
  }
  return {pending(), name_, line_};
}

void TextInput::skip_to(const char* at) {
  const std::string_view skipped(pending().data(), at);
  line_ += count_lines(skipped);
  pending_begin_ += skipped.size();
}

Block TextInput::peek_line(const std::function<bool(std::string_view)>& is_skipped,
                           const Records& records) {
  for (Block block = peek(records); !block.text.empty(); block = peek(records)) {
    while (!block.text.empty()) {
      const std::string_view line = block.text.substr(0, block.text.find('\n') + 1);
      if (!is_skipped(line)) return {line, name_, line_};
      block.text.remove_prefix(line.size());
      skip_to(block.begin());
    }
  }
  return {{}, name_, line_};
}

Block TextInput::take(GrowingBytes& buffer, const Records& records) {
  if (at_end_) {
    const Block rest = peek();
    skip_to(rest.end());
    return rest;
  }
  std::size_t size = pending().size();
  buffer.reserve(size + 1);
  std::memcpy(buffer.data(), pending().data(), size);
  std::size_t length = 0;
  char* text = nullptr;
  while (length == 0 && !at_end_) {
    // Doubling keeps the rescans of a long record linear.
    const std::size_t more = std::max(block_bytes, size);
    buffer.reserve(size + more + 1 + Block::padding);
    text = static_cast<char*>(buffer.data());
    size += read_more(text + size, more);
    if (at_end_ && size != 0 && text[size - 1] != '\n') text[size++] = '\n';
    length = at_end_ ? size : whole_records({text, size}, records);
  }
  std::fill_n(text + size, Block::padding, '\0');
  pending_.assign(text + length, size - length + Block::padding);
  pending_begin_ = 0;
  const Block block{{text, length}, name_, line_};
  line_ += count_lines(block.text);
  return block;
}

std::string TextInput::take_rest() {
  while (!at_end_) extend_pending(std::max(peek_bytes, pending().size()));
  std::string rest = std::exchange(pending_, std::string(Block::padding, '\0'));
  rest.resize(rest.size() - Block::padding);
  rest.erase(0, std::exchange(pending_begin_, 0));
  return rest;
}

std::string read_text(const std::string& path) { return TextInput(path).take_rest(); }

}  // namespace kleene
