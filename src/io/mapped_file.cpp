#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kleene/error.hpp"

namespace kleene {

Array<const char> map_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  void* bytes = MAP_FAILED;
  const bool opened = descriptor >= 0 && fstat(descriptor, &status) == 0;
  const auto size = static_cast<std::size_t>(status.st_size);
  if (opened && size != 0) bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (opened && size == 0) return {};
  if (bytes == MAP_FAILED) {
    const std::string message = fmt::format("{}: {}", path, std::generic_category().message(cause));
    if (cause == ENOMEM) throw MemoryError(message);
    throw InputError(message);
  }
  return {{static_cast<const char*>(bytes), size},
          std::shared_ptr<void>(bytes, [size](void* mapping) { munmap(mapping, size); })};
}

Array<const char> map_items(const std::string& path, std::size_t item_bytes) {
  Array<const char> bytes = map_file(path);
  if (bytes.size() % item_bytes != 0) {
    throw InputError(
        fmt::format("{}: {} bytes are not a whole number of {}-byte values: it may be cut off",
                    path, bytes.size(), item_bytes));
  }
  return bytes;
}

}  // namespace kleene
