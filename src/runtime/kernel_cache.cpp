// An entry is a checksum, then the image. The checksum covers the key too, so an entry that is
// damaged, cut short or renamed never reaches the driver.
#include "runtime/kernel_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "core/atomic_file.hpp"
#include "core/host.hpp"
#include "kleene/error.hpp"

namespace kleene::runtime {
namespace {

namespace fs = std::filesystem;

std::string checksum_of(const Digest& key, std::string_view image) {
  const std::array<Bytes, 2> parts{std::as_bytes(std::span(key)), std::as_bytes(std::span(image))};
  const Digest digest = digest_of(parts);
  return {reinterpret_cast<const char*>(digest.data()), sizeof digest};
}

}  // namespace

fs::path cache_folder() {
  if (fs::path own = environment_variable("KLEENE_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path xdg = environment_variable("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "kleene";
  if (const fs::path home = environment_variable("HOME"); home.is_absolute())
    return home / ".cache/kleene";
  return {};
}

KernelCache::KernelCache(const fs::path& root, std::uint64_t max_bytes)
    : folder_(root.empty() ? root : root / "kernels"), max_bytes_(max_bytes) {}

fs::path KernelCache::path_of(const Digest& key) const {
  return folder_ / fmt::format("{:016x}{:016x}.kleene-kernel", key[0], key[1]);
}

std::optional<std::string> KernelCache::load(const Digest& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error || size < sizeof(Digest) || size > max_bytes_) return std::nullopt;
  std::string checksum(sizeof(Digest), '\0');
  std::string image(size - checksum.size(), '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(checksum.data(), std::ssize(checksum)).read(image.data(), std::ssize(image));
  if (!file || checksum != checksum_of(key, image)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return image;
}

void KernelCache::store(const Digest& key, std::string_view image) const {
  if (folder_.empty()) return;
  try {
    // The entries are code that will run, so they are for their owner alone.
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    AtomicFile file(path_of(key));
    file.write(checksum_of(key, image));
    file.write(image);
    file.commit();
    prune();
  } catch (const fs::filesystem_error&) {
    return;  // Read-only, or another process is pruning.
  } catch (const InputError&) {
    return;
  }
}

void KernelCache::prune() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    // This takes in the temporary files of killed processes, and nobody else's files.
    if (entry.path().filename().native().find(".kleene-") == std::string::npos) continue;
    entries.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
  }
  std::ranges::sort(entries, std::greater{});
  std::uintmax_t total = 0;
  for (const auto& [used, size, path] : entries) {
    total += size;
    if (total > max_bytes_) fs::remove(path);
  }
}

}  // namespace kleene::runtime
