#include <limits>

#include "tests/conformance/fixture.h"

namespace gpudict::testing {
namespace {

using namespace std::string_literals;

TEST_P(Conformance, StringsSortByTheirBytes) {
  const Dictionary set = Create(SetOf("string"));
  Must(set.Insert(Strings({"é", "a\0"s, "a", "Z", ""})));
  EXPECT_EQ(Exported(set), (Entries{Strings({"", "Z", "a", "a\0"s, "é"})}));
  EXPECT_EQ(Exported(set, {.sort_by = SortBy::kKey, .descending = true}).keys,
            Strings({"é", "a\0"s, "a", "Z", ""}));
}

TEST_P(Conformance, NanSortsLastInEitherDirection) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Dictionary map = Create(MapOf("float32", "int64"));
  Must(
      map.Upsert(Numbers<float>({-kNan, 0.0, kInfinity, -0.0, -kInfinity}), Ints({4, 2, 3, 1, 0})));
  EXPECT_EQ(Exported(map).values, Ints({0, 1, 2, 3, 4}));
  EXPECT_EQ(Exported(map, {.sort_by = SortBy::kKey, .descending = true}).values,
            Ints({3, 2, 1, 0, 4}));
}

TEST_P(Conformance, RangeIsHalfOpenAndTheLimitComesLast) {
  const Dictionary map = Create(MapOf("int32", "int64"));
  Must(map.Upsert(Range(-50, 100), Range(-50, 100)));
  ExportOptions options{.sort_by = SortBy::kKey, .from_key = Ints({-2}), .to_key = Ints({3})};
  EXPECT_EQ(Exported(map, options).values, Range(-2, 5));
  options.descending = true;
  options.limit = 2;
  EXPECT_EQ(Exported(map, options).values, Ints({2, 1}));
  options.limit = 0;
  EXPECT_EQ(Exported(map, options).values, Ints({}));
  EXPECT_EQ(Exported(map, {.from_key = Ints({3}), .to_key = Ints({-2})}).values, Ints({}));
  EXPECT_EQ(Must(client().Sort(Exported(map, {.from_key = Ints({45})}).values)).keys, Range(45, 5));
  EXPECT_EQ(Exported(map, {.limit = 7}).values.rows(), 7);
  EXPECT_EQ(Exported(map, {.limit = ~uint64_t{0}}).values.rows(), 100);
}

TEST_P(Conformance, TopKeysByCountBreakTiesByAscendingKey) {
  const Dictionary counts = Create(MapOf("string", "int64"));
  Must(counts.Accumulate(Strings({"d", "c", "b", "c", "a", "b", "d", "e", "d"}), Range(1, 9, 0)));
  EXPECT_EQ(Exported(counts, {.sort_by = SortBy::kValue, .descending = true, .limit = 4}),
            (Entries{Strings({"d", "b", "c", "a"}), Ints({3, 2, 2, 1})}));
  EXPECT_EQ(Exported(counts, {.sort_by = SortBy::kValue}).keys, Strings({"a", "e", "b", "c", "d"}));
}

TEST_P(Conformance, UnorderedExportHasEveryEntryOnce) {
  const Dictionary map = Create(MapOf("string", "int64"));
  const Entries entries{Numerals(0, 200'000, 30), Range(0, 200'000)};
  Must(map.Upsert(entries.keys, entries.values));
  const Entries unordered = Exported(map, {});
  EXPECT_EQ(Must(client().Sort(unordered.keys, unordered.values)), entries);
}

TEST_P(Conformance, StalledExportShowsOnePointInTimeAndBlocksNobody) {
  constexpr int64_t kRows = 40'000;
  const Dictionary map = Create(Volatile(MapOf("int64", "string")));
  // More than the connection buffers, so that the server is still sending during the changes.
  const Entries entries{Range(0, kRows), Numerals(0, kRows, 1000)};
  Must(map.Upsert(entries.keys, entries.values));
  ExportStream stream = Must(map.Export({.sort_by = SortBy::kKey}));
  Must(map.Upsert(Range(kRows / 2, kRows), Numerals(0, kRows)));
  Must(map.Erase(Range(0, kRows / 4)));
  Must(map.Rehash());
  EXPECT_EQ(Must(map.Find(Ints({kRows / 2}))), Strings({"0"}));
  Must(map.Drop());
  EXPECT_EQ(stream.rows(), kRows);
  EXPECT_EQ(stream.info().size, kRows);
  EXPECT_EQ(Must(stream.ReadAll()), entries);
}

TEST_P(Conformance, AbandonedExportsHoldNothing) {
  UseOwnServer({.memory_budget = 64 << 20});
  const Dictionary map = Create(Volatile(MapOf("int64", "int64")));
  Must(map.Upsert(Range(0, 400'000), Range(0, 400'000)));
  for (int i = 0; i < 12; ++i) EXPECT_TRUE(Must(Must(map.Export()).Next()).has_value());
  EXPECT_OK(map.Rehash());
  EXPECT_EQ(Exported(map).keys, Range(0, 400'000));
}

}  // namespace
}  // namespace gpudict::testing
