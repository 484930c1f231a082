#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "kleene/error.hpp"

namespace kleene {
namespace {

namespace fs = std::filesystem;

/// Follows links, even to a file that does not exist yet. Gives nothing for a link to an open
/// descriptor, such as /dev/stdout: whoever opened it expects the bytes there.
std::string final_target(fs::path path) {
  constexpr int max_links = 40;
  std::error_code error;
  for (int links = 0; links < max_links && fs::is_symlink(path, error); ++links) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path(), error);
    if (folder.native().starts_with("/proc/")) return {};
    path = folder / fs::read_symlink(path, error);
  }
  return path;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    path_ = "standard output";
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (descriptor_ < 0) fail();
    return;
  }
  struct stat earlier {};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  if (!exists || S_ISREG(earlier.st_mode)) target_ = final_target(path_);
  if (target_.empty()) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  // Renaming would get round a file's own write protection.
  if (exists && access(target_.c_str(), W_OK) != 0) fail();

  const fs::path folder = fs::absolute(target_).parent_path();
  std::random_device random;
  temporary_ = folder / fmt::format(".kleene-{:08x}{:08x}.part", random(), random());
  const mode_t mode = exists ? earlier.st_mode & 0777 : 0666;
  // A file without a name leaves nothing behind after a kill. Not every file system has them.
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor_ = open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  unnamed_ = descriptor_ >= 0;
  if (!unnamed_)
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail();
  if (exists) fchmod(descriptor_, mode);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void AtomicFile::commit() {
  const bool replaces = !temporary_.empty();
  // Without the sync, a crash soon after the rename could leave an empty file under the name.
  if (replaces && fdatasync(descriptor_) != 0) fail();
  if (unnamed_ && linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor_).c_str(), AT_FDCWD,
                         temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (replaces && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(fmt::format("cannot write {}: {}", path_, cause));
}

}  // namespace kleene
