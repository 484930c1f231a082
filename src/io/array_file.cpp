#include "io/array_file.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/parallel.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

constexpr u32 format_version = 1;
/// Every part starts on a cache line, so that the arrays can be used where they lie.
constexpr std::size_t alignment = 64;
constexpr std::array<char, alignment> zeros{};

struct Descriptor {
  ItemType type = ItemType::absent;
  /// Counts the arrays from 0, so that none can be moved unnoticed.
  u32 place = 0;
  u64 bytes = 0;
  std::array<u64, 2> checksum{};
  std::array<u64, 4> reserved{};

  bool operator==(const Descriptor&) const = default;
};
static_assert(sizeof(Descriptor) == alignment);

std::size_t padding_after(std::size_t bytes) { return (alignment - bytes % alignment) % alignment; }

std::string file_header() {
  std::string header(alignment, '\0');
  std::memcpy(header.data(), saved_graph_magic.data(), saved_graph_magic.size());
  std::memcpy(header.data() + saved_graph_magic.size(), &format_version, sizeof format_version);
  return header;
}

/// The checksum is a hash of the hashes of the array's pieces, which threads can share.
Descriptor describe(ItemType type, u32 place, std::string_view bytes, unsigned threads) {
  constexpr std::size_t piece = std::size_t{4} << 20;
  std::vector<XXH128_hash_t> hashes((bytes.size() + piece - 1) / piece);
  parallel_for(bytes.size(), piece, threads, [&](u64 begin, u64 end) {
    hashes[begin / piece] = XXH3_128bits(bytes.data() + begin, end - begin);
  });
  const XXH128_hash_t hash = XXH3_128bits_withSeed(
      hashes.data(), hashes.size() * sizeof(XXH128_hash_t), static_cast<u64>(type));
  return {type, place, bytes.size(), {hash.low64, hash.high64}};
}

[[noreturn]] void fail_cut_off() { throw InputError("the saved graph is cut off"); }

Descriptor descriptor_at(std::string_view bytes) {
  if (bytes.size() < sizeof(Descriptor)) fail_cut_off();
  Descriptor descriptor;
  std::memcpy(&descriptor, bytes.data(), sizeof descriptor);
  return descriptor;
}

}  // namespace

void fail_damaged(std::string_view how) {
  throw InputError(fmt::format("the saved graph is damaged: {}", how));
}

ArrayWriter::ArrayWriter(std::function<void(std::string_view)> put) : put_(std::move(put)) {
  put_(file_header());
}

void ArrayWriter::write(ItemType type, std::string_view bytes) {
  const Descriptor descriptor = describe(type, written_++, bytes, 0);
  put_({reinterpret_cast<const char*>(&descriptor), sizeof descriptor});
  put_(bytes);
  put_({zeros.data(), padding_after(bytes.size())});
}

ArrayReader::ArrayReader(Array<const char> file, unsigned threads)
    : file_(std::move(file)), rest_(file_.data(), file_.size()), threads_(threads) {
  if (!saved_graph_magic.starts_with(rest_.substr(0, saved_graph_magic.size()))) {
    throw InputError("this is not a saved graph: `kleene convert` writes those");
  }
  if (rest_.size() < alignment) fail_cut_off();
  u32 version = 0;
  std::memcpy(&version, rest_.data() + saved_graph_magic.size(), sizeof version);
  if (version > format_version) {
    throw InputError(fmt::format(
        "the saved graph has version {}, and needs a newer Kleene: this one reads version {}",
        version, format_version));
  }
  if (!rest_.starts_with(file_header())) fail_damaged("its header is wrong");
  rest_.remove_prefix(alignment);
}

ItemType ArrayReader::next_type() const { return descriptor_at(rest_).type; }

std::string_view ArrayReader::read(ItemType type, std::size_t item_bytes) {
  const Descriptor stored = descriptor_at(rest_);
  rest_.remove_prefix(sizeof stored);
  const std::size_t padding = padding_after(stored.bytes);
  if (stored.bytes > rest_.size() || stored.bytes + padding > rest_.size()) fail_cut_off();
  const std::string_view bytes = rest_.substr(0, stored.bytes);
  if (stored != describe(type, read_, bytes, threads_) || bytes.size() % item_bytes != 0 ||
      rest_.substr(bytes.size(), padding) != std::string_view(zeros.data(), padding)) {
    fail_damaged(fmt::format("array {} does not match its checksum", read_));
  }
  rest_.remove_prefix(bytes.size() + padding);
  ++read_;
  return bytes;
}

void ArrayReader::expect_end() const {
  if (!rest_.empty()) fail_damaged("bytes follow its last array");
}

}  // namespace kleene
