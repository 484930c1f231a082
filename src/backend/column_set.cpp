#include "backend/column_set.hpp"

#include <xxhash.h>

namespace kleene {

u64 ColumnSet::size() const {
  u64 count = 0;
  for (const Tile& tile : tiles_) {
    for (const u64 word : tile.words) count += static_cast<u64>(std::popcount(word));
  }
  return count;
}

u64 ColumnSet::hash() const { return XXH3_64bits(tiles_.data(), tiles().size_bytes()); }

bool ColumnSet::includes(const ColumnSet& other) const {
  auto own = tiles_.begin();
  return std::ranges::all_of(other.tiles_, [&](Tile tile) {
    own = seek(own, tiles_.end(), tile.index, &Tile::index);
    if (own == tiles_.end()) return false;
    tile.add(*own);
    return tile == *own++;
  });
}

void ColumnSet::add(const ColumnSet& other) {
  if (tiles_.empty()) {
    tiles_ = other.tiles_;
    return;
  }
  std::size_t missing = 0;
  auto own = tiles_.begin();
  for (const Tile& tile : other.tiles_) {
    own = seek(own, tiles_.end(), tile.index, &Tile::index);
    if (own != tiles_.end() && own->index == tile.index) {
      (own++)->add(tile);
    } else {
      ++missing;
    }
  }
  // From the back, so that each tile moves once, and only as far down as the first new one.
  std::size_t kept = tiles_.size();
  tiles_.resize(kept + missing);
  for (auto tile = other.tiles_.rbegin(); missing != 0; ++tile) {
    for (; kept != 0 && tiles_[kept - 1].index > tile->index; --kept) {
      tiles_[kept - 1 + missing] = tiles_[kept - 1];
    }
    if (kept == 0 || tiles_[kept - 1].index != tile->index) tiles_[kept + --missing] = *tile;
  }
}

void ColumnSet::assign_difference(const ColumnSet& kept, const ColumnSet& removed) {
  tiles_.clear();
  auto other = removed.tiles_.begin();
  for (Tile tile : kept.tiles_) {
    other = seek(other, removed.tiles_.end(), tile.index, &Tile::index);
    if (other != removed.tiles_.end() && other->index == tile.index) tile.remove(*other++);
    if (!tile.empty()) tiles_.push_back(tile);
  }
}

void ColumnSet::assign_intersection(const ColumnSet& one, const ColumnSet& other) {
  tiles_.clear();
  const bool smaller = one.tiles_.size() <= other.tiles_.size();
  const std::vector<Tile>& longer = smaller ? other.tiles_ : one.tiles_;
  auto match = longer.begin();
  for (Tile tile : smaller ? one.tiles_ : other.tiles_) {
    match = seek(match, longer.end(), tile.index, &Tile::index);
    if (match == longer.end() || match->index != tile.index) continue;
    tile.intersect(*match++);
    if (!tile.empty()) tiles_.push_back(tile);
  }
}

Twins::Known Twins::find(u64 hash) {
  const std::scoped_lock lock(mutex_);
  const auto found = known_.find(hash);
  return found != known_.end() ? found->second : Known{};
}

void Twins::add(u64 hash, Known known) {
  const std::scoped_lock lock(mutex_);
  known_.try_emplace(hash, known);
}

}  // namespace kleene
