#pragma once

#include <string>
#include <string_view>

namespace kleene {

/// So much output repays a call of `write`.
inline constexpr std::size_t flush_bytes = 1 << 18;

/// An output file that replaces its path only on `commit`: a failure, a full disk or a kill before
/// then leaves an earlier file as it was. A path that is no regular file, such as a pipe or
/// "-" for standard output, is written directly. Failures throw an `InputError` that names the
/// path.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Not buffered.
  void write(std::string_view bytes);
  void commit();

  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  /// Where `commit` puts the file, with links followed. Empty when writing directly.
  std::string target_;
  std::string temporary_;
  /// The file gets the name `temporary_` only when it is whole.
  bool unnamed_ = false;
  int descriptor_ = -1;
};

}  // namespace kleene
