#include "runtime/result_cache.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace kleene::runtime {

std::size_t total_size(std::span<const Bytes> parts) {
  std::size_t size = 0;
  for (const Bytes part : parts) size += part.size();
  return size;
}

bool same_bytes(Bytes a, Bytes b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

Snapshot::Snapshot(std::span<const Bytes> parts) {
  constexpr std::size_t alignment = alignof(std::max_align_t);
  // Reserved whole, so that the views stay put.
  storage_.reserve(total_size(parts) + parts.size() * alignment);
  parts_.reserve(parts.size());
  for (const Bytes part : parts) {
    storage_.resize((storage_.size() + alignment - 1) / alignment * alignment);
    storage_.insert(storage_.end(), part.begin(), part.end());
    parts_.push_back(Bytes(storage_).last(part.size()));
  }
}

void copy_parts(std::span<const Bytes> parts, std::vector<std::vector<std::byte>>& buffers) {
  buffers.resize(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    buffers[i].assign(parts[i].begin(), parts[i].end());
}

// Chained part by part, which marks the boundaries and is quicker than XXH3's streaming state.
Digest digest_of(std::span<const Bytes> parts) {
  XXH128_hash_t chain{};
  for (const Bytes part : parts) {
    const std::array link{chain, XXH3_128bits(part.data(), part.size())};
    chain = XXH3_128bits(link.data(), sizeof link);
  }
  return {chain.low64, chain.high64};
}

ResultCache::Entries::const_iterator ResultCache::locate(const CacheKey& key,
                                                         const Digest& digest) const {
  // The weak pointer pins the old owner's control block, so no new owner can compare equal.
  const auto same_object = [](const auto& stored, const Identity& given) {
    return stored.first == given.get() && !stored.second.owner_before(given) &&
           !given.owner_before(stored.second);
  };
  return std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.digest == digest &&
           std::ranges::equal(entry.residents, key.residents, same_object) &&
           std::ranges::equal(entry.inputs->parts(), key.inputs, same_bytes);
  });
}

std::shared_ptr<const Snapshot> ResultCache::find(const CacheKey& key) const {
  if (total_size(key.inputs) > max_bytes) return nullptr;
  const Digest digest = digest_(key.inputs);
  const std::scoped_lock lock(mutex_);
  const auto entry = locate(key, digest);
  return entry == entries_.end() ? nullptr : entry->outputs;
}

void ResultCache::store(const CacheKey& key, std::span<const Bytes> outputs) {
  const std::size_t bytes = total_size(key.inputs) + total_size(outputs);
  if (bytes > max_bytes) return;
  Entry entry{.digest = digest_(key.inputs),
              .inputs = std::make_unique<Snapshot>(key.inputs),
              .residents = {},
              .outputs = std::make_shared<Snapshot>(outputs),
              .bytes = bytes};
  for (const Identity& resident : key.residents)
    entry.residents.emplace_back(resident.get(), resident);

  const std::scoped_lock lock(mutex_);
  if (const auto earlier = locate(key, entry.digest); earlier != entries_.end()) evict(earlier);
  while (entries_.size() == max_entries || bytes_ + bytes > max_bytes) evict(entries_.begin());
  entries_.push_back(std::move(entry));
  bytes_ += bytes;
}

void ResultCache::evict(Entries::const_iterator entry) {
  bytes_ -= entry->bytes;
  entries_.erase(entry);
}

std::size_t ResultCache::entry_count() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

std::size_t ResultCache::byte_count() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace kleene::runtime
