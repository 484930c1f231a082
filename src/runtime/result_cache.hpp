// Remembers the outputs of recent calls. Needs no driver.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kleene/pipeline.hpp"

namespace kleene::runtime {

std::size_t total_size(std::span<const Bytes> parts);
bool same_bytes(Bytes a, Bytes b);

/// An immutable copy of some byte strings, each aligned for any scalar.
class Snapshot {
 public:
  explicit Snapshot(std::span<const Bytes> parts);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  std::span<const Bytes> parts() const { return parts_; }

 private:
  std::vector<std::byte> storage_;
  std::vector<Bytes> parts_;
};

/// Reuses the capacity of `buffers`.
void copy_parts(std::span<const Bytes> parts, std::vector<std::vector<std::byte>>& buffers);

/// Everything a result depends on. The cache does not keep residents alive, and never takes a new
/// object at a dead one's address for it.
struct CacheKey {
  std::span<const Bytes> inputs{};
  std::span<const Identity> residents{};
};

using Digest = std::array<std::uint64_t, 2>;

/// XXH3-128 over the parts and their boundaries.
Digest digest_of(std::span<const Bytes> parts);

/// Thread-safe. A digest only finds candidates: a hit is confirmed byte for byte.
class ResultCache {
 public:
  static constexpr std::size_t max_entries = 32;
  /// Of inputs plus outputs.
  static constexpr std::size_t max_bytes = std::size_t{8} << 20;

  explicit ResultCache(Digest (*digest)(std::span<const Bytes>) = digest_of) : digest_(digest) {}

  /// Null on a miss. The snapshot survives eviction. Allocates nothing.
  std::shared_ptr<const Snapshot> find(const CacheKey& key) const;
  /// Evicts the oldest stored to make room. Passes over an entry that is too large.
  void store(const CacheKey& key, std::span<const Bytes> outputs);

  std::size_t entry_count() const;
  std::size_t byte_count() const;

 private:
  struct Entry {
    Digest digest;
    std::unique_ptr<const Snapshot> inputs;
    std::vector<std::pair<const void*, std::weak_ptr<const void>>> residents;
    std::shared_ptr<const Snapshot> outputs;
    std::size_t bytes;
  };
  using Entries = std::vector<Entry>;

  Entries::const_iterator locate(const CacheKey& key, const Digest& digest) const;
  void evict(Entries::const_iterator entry);

  Digest (*digest_)(std::span<const Bytes>);
  mutable std::mutex mutex_;
  /// Oldest first.
  Entries entries_;
  std::size_t bytes_ = 0;
};

}  // namespace kleene::runtime
