// Stored data depends on the hash, so it must never change. docs/shards.md has the same vectors.
#include "client/cpp/shards/placement.h"

#include <algorithm>
#include <array>
#include <bit>

#include "tests/shards/fixture.h"

namespace gpudict::testing {
namespace {

TEST(Placement, FollowsTheDocumentedHash) {
  struct Vector {
    Column key;
    uint64_t hash;
    uint32_t of_3;
    uint32_t of_256;
  };
  const std::vector<Vector> vectors = {
      {Numbers<int8_t>({-1}), 0x6fe8da05ba00ff03, 1, 111},
      {Numbers<int32_t>({1}), 0xb6bf613dbebb45dc, 2, 182},
      {Numbers<int64_t>({1}), 0x826c6abf7fdd5ad7, 1, 130},
      {Numbers<float>({std::bit_cast<float>(0xff80'0001)}), 0xd07261bcfec9ee39, 2, 208},
      {Numbers<double>({std::bit_cast<double>(~uint64_t{0})}), 0x422587cde9034740, 0, 66},
      {Numbers<double>({-0.0}), 0xfd305120bb838f9e, 2, 253},
      {Strings({""}), 0, 0, 0},
      {Strings({"oak"}), 0x264e33e26234fa1f, 0, 38},
      {Strings({"a key of twenty bytes"}), 0x1fcae3f9aee6ec6f, 0, 31},
      {ColumnOf({Element::kId128}, {"0123456789abcdef"}), 0x72a4db3aa751930d, 1, 114}};
  for (const Vector& vector : vectors) {
    SCOPED_TRACE(::testing::PrintToString(vector.key));
    EXPECT_EQ(shards::HashOf(shards::IdentityOf(vector.key, 0)), vector.hash);
    EXPECT_EQ(ShardsOf(vector.key, 3).front(), vector.of_3);
    EXPECT_EQ(ShardsOf(vector.key, 256).front(), vector.of_256);
  }
}

TEST(Placement, CodeGoesToItsRemainder) {
  for (const int64_t first : {int64_t{-600}, int64_t{1} << 32, INT64_MAX - 1200, INT64_MIN}) {
    const Column codes = Range(first, 1200);
    std::vector<shards::Owner> owners(codes.rows());
    for (uint32_t count = 2; count <= 256; ++count) {
      shards::PlaceCodes(codes, count, owners.data());
      for (uint64_t row = 0; row < owners.size(); ++row) {
        ASSERT_EQ(owners[row], (static_cast<uint64_t>(first) + row) % count);
      }
    }
  }
}

TEST(Placement, SpreadsRegularKeysEvenly) {
  for (const Column& keys : {Range(0, 80'000), Range(0, 80'000, int64_t{1} << 32),
                             Range(0, 80'000, 8), Numerals(0, 80'000, 20)}) {
    std::array<int, 8> rows{};
    for (const uint32_t shard : ShardsOf(keys, rows.size())) ++rows[shard];
    const auto [least, most] = std::ranges::minmax(rows);
    EXPECT_GT(least, 9500);
    EXPECT_LT(most, 10'500);
  }
}

}  // namespace
}  // namespace gpudict::testing
