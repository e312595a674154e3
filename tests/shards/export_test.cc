// Exports that take many pieces from each shard.
#include <numeric>

#include "tests/shards/fixture.h"

namespace gpudict::testing {
namespace {

TEST_F(Shards, LargeExportComesWholeAndInOrderEachWay) {
  constexpr int64_t kEntries = 60'000;
  constexpr uint32_t kDimension = 128;
  std::vector<float> numbers(kEntries * kDimension);
  std::ranges::iota(numbers, 0);
  const Entries all{Range(0, kEntries), Numbers(std::move(numbers), kDimension)};
  Must(Must(client.Create("d", Volatile(MapOf("int64", "float32[128]"))))
           .Upsert(all.keys, all.values));
  for (const Client& way :
       {client, cluster.ConnectDirectly(), cluster.ConnectDirectly({.shared_memory = false})}) {
    const Dictionary map = Must(way.Open("d"));
    EXPECT_TRUE(Exported(map) == all);
    EXPECT_TRUE(Exported(map, {.sort_by = SortBy::kKey, .limit = 40'001}) ==
                (Entries{all.keys.Slice(0, 40'001), all.values.Slice(0, 40'001)}));
    const Entries some = Exported(map, {.limit = 50'001});
    EXPECT_EQ(some.keys.rows(), 50'001);
    EXPECT_TRUE(Must(map.Find(some.keys)) == some.values);
    // Left while more is being read and merged.
    EXPECT_TRUE(Must(Must(map.Export({.sort_by = SortBy::kKey})).Next()));
  }
}

}  // namespace
}  // namespace gpudict::testing
