#include "runtime/result_cache.hpp"

#include <thread>

#include "support.hpp"

namespace kleene::runtime {
namespace {

using Texts = std::vector<std::string>;

std::vector<Bytes> parts_of(const Texts& texts) {
  std::vector<Bytes> parts;
  for (const std::string& text : texts) parts.push_back(bytes_of(text));
  return parts;
}

Texts texts_of(const Snapshot& snapshot) {
  Texts texts;
  for (const Bytes part : snapshot.parts())
    texts.emplace_back(view_as<char>(part).data(), part.size());
  return texts;
}

void store(ResultCache& cache, const Texts& inputs, const Texts& outputs,
           const std::vector<Identity>& residents = {}) {
  cache.store({parts_of(inputs), residents}, parts_of(outputs));
}

std::optional<Texts> find(const ResultCache& cache, const Texts& inputs,
                          const std::vector<Identity>& residents = {}) {
  const auto hit = cache.find({parts_of(inputs), residents});
  return hit ? std::optional(texts_of(*hit)) : std::nullopt;
}

TEST(ResultCache, BoundariesArePartOfTheDigest) {
  EXPECT_NE(digest_of(parts_of({"ab", "c"})), digest_of(parts_of({"a", "bc"})));
  EXPECT_NE(digest_of(parts_of({"ab"})), digest_of(parts_of({"ab", ""})));
}

TEST(ResultCache, CollidingDigestsAreToldApart) {
  ResultCache cache([](std::span<const Bytes>) { return Digest{}; });
  store(cache, {"ab", "c"}, {"first", "", "x"});
  EXPECT_FALSE(find(cache, {"a", "bc"}));
  EXPECT_FALSE(find(cache, {"ab", "d"}));
  store(cache, {"ab", "d"}, {"second"});
  EXPECT_EQ(find(cache, {"ab", "c"}), (Texts{"first", "", "x"}));
  EXPECT_EQ(find(cache, {"ab", "d"}), Texts{"second"});
}

TEST(ResultCache, EvictsTheOldestStoredEvenAfterAHit) {
  ResultCache cache;
  for (int i = 0; i < 32; ++i) store(cache, {std::to_string(i)}, {"out"});
  const auto snapshot = cache.find({parts_of({"0"})});
  store(cache, {"32"}, {"out"});
  EXPECT_EQ(cache.entry_count(), 32);
  EXPECT_FALSE(find(cache, {"0"}));
  EXPECT_TRUE(find(cache, {"1"}));
  EXPECT_EQ(texts_of(*snapshot), Texts{"out"});
}

TEST(ResultCache, ReplacesAnEntryStoredAgain) {
  ResultCache cache;
  store(cache, {"in"}, {"old"});
  store(cache, {"in"}, {"newer"});
  EXPECT_EQ(find(cache, {"in"}), Texts{"newer"});
  EXPECT_EQ(cache.entry_count(), 1);
  EXPECT_EQ(cache.byte_count(), 7);
}

TEST(ResultCache, BoundsInputsPlusOutputs) {
  ResultCache cache;
  const std::string half(ResultCache::max_bytes / 2, 'x');
  store(cache, {"small"}, {"out"});
  store(cache, {half}, {half, "1"});
  EXPECT_FALSE(find(cache, {half}));
  EXPECT_TRUE(find(cache, {"small"}));
  store(cache, {half}, {half});
  EXPECT_FALSE(find(cache, {"small"}));
  EXPECT_EQ(cache.byte_count(), ResultCache::max_bytes);
}

TEST(ResultCache, ResidentsCountByIdentityAndAreNotKeptAlive) {
  ResultCache cache;
  int storage = 0;
  const auto object_in_storage = [&] { return Identity(&storage, [](const void*) {}); };
  const Identity graph = object_in_storage();
  store(cache, {"in"}, {"out"}, {graph});
  EXPECT_EQ(graph.use_count(), 1);
  EXPECT_TRUE(find(cache, {"in"}, {graph}));
  EXPECT_FALSE(find(cache, {"in"}));
  EXPECT_FALSE(find(cache, {"in"}, {object_in_storage()}));
}

TEST(ResultCache, CopiesIntoTheCallersCapacity) {
  std::vector<std::vector<std::byte>> buffers(2, std::vector<std::byte>(64));
  const std::byte* storage = buffers[0].data();
  copy_parts(parts_of({"abc"}), buffers);
  ASSERT_EQ(buffers.size(), 1);
  EXPECT_EQ(buffers[0].data(), storage);
  EXPECT_TRUE(same_bytes(buffers[0], bytes_of("abc")));
}

TEST(ResultCache, ServesManyThreads) {
  ResultCache cache;
  const auto churn = [&] {
    for (int i = 0; i < 2000; ++i) {
      const Texts key{std::to_string(i % 50)};
      EXPECT_EQ(find(cache, key).value_or(key), key);
      store(cache, key, key);
    }
  };
  const std::jthread a(churn);
  const std::jthread b(churn);
}

}  // namespace
}  // namespace kleene::runtime
