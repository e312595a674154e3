// Accumulating where many threads meet in one word.
#include <limits>
#include <random>

#include "tests/core/fixture.h"

namespace gpudict::testing {
namespace {

TEST_P(Core, CarriesDoNotLeakBetweenNarrowNumbers) {
  ASSERT_OK_AND_ASSIGN(const auto map, Map::Create(device(), {kInt64Type, {{Element::kUint8, 8}}}));
  std::mt19937_64 random(3);
  const Rows keys(200'000, BytesOf<int64_t>(1));
  Rows values;
  std::string sums(8, '\0');
  while (values.size() < keys.size()) {
    values.push_back(BytesOf(random() | (values.size() % 2 == 0 ? 0xFF00FFFFFF00 : 0)));
    for (int i = 0; i < 8; ++i) sums[i] = static_cast<char>(sums[i] + values.back()[i]);
  }
  ASSERT_OK(Apply(*map, WriteMode::kSum, keys, values));
  EXPECT_EQ(Find(*map, {keys[0]}), Found{sums});
}

TEST_P(Core, SubnormalFloatsAddUp) {
  ASSERT_OK_AND_ASSIGN(const auto map, Map::Create(device(), {kInt64Type, {{Element::kFloat32}}}));
  constexpr float kTiny = std::numeric_limits<float>::denorm_min();
  const Rows keys(101, BytesOf<int64_t>(1));
  Rows values(100, BytesOf(kTiny));
  values.push_back(BytesOf(0.0F));
  ASSERT_OK(Apply(*map, WriteMode::kSum, keys, values));
  EXPECT_EQ(Find(*map, {keys[0]}), Found{BytesOf(100 * kTiny)});
}

}  // namespace
}  // namespace gpudict::testing
