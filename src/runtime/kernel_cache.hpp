// Compiled kernels on disk. The cache is disposable: whatever goes wrong with it is a miss.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/result_cache.hpp"

namespace kleene::runtime {

/// `$KLEENE_CACHE_DIR`, `$XDG_CACHE_HOME/kleene` or `~/.cache/kleene`; empty if there is no home.
std::filesystem::path cache_folder();

/// Any number of threads and processes may share a folder.
class KernelCache {
 public:
  /// Under an empty path nothing is kept.
  explicit KernelCache(const std::filesystem::path& root = cache_folder(),
                       std::uint64_t max_bytes = std::uint64_t{256} << 20);

  std::optional<std::string> load(const Digest& key) const;
  /// Then removes the least recently used entries that are over the bound.
  void store(const Digest& key, std::string_view image) const;

 private:
  std::filesystem::path path_of(const Digest& key) const;
  void prune() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

}  // namespace kleene::runtime
