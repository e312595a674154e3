// Calls stay atomic and their counts exact, whatever runs beside them.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tests/conformance/fixture.h"
#include "tests/conformance/reference.h"
#include "tests/support/raw_stub.h"

namespace gpudict::testing {
namespace {

bool AllEqual(const Column& column) {
  const auto numbers = column.numbers<int64_t>();
  return column.CountNulls() == 0 && std::ranges::count(numbers, numbers[0]) == std::ssize(numbers);
}

TEST_P(Conformance, ConcurrentClientsAgreeOnCodes) {
  constexpr int kClients = 8;
  constexpr int64_t kKeys = 4000;
  Create(EncoderOf("string"));
  std::vector<std::vector<int64_t>> codes(kClients, std::vector<int64_t>(kKeys));
  std::atomic<uint64_t> inserted = 0;
  InParallel(kClients, [&](int me) {
    const Dictionary encoder = Must(ConnectTo(server()).Open("d"));
    std::vector<int64_t> order(kKeys);
    std::ranges::iota(order, 0);
    std::ranges::shuffle(order, Random(me));
    for (int64_t first = 0; first < kKeys; first += 100) {
      Rows keys;
      for (int64_t i = first; i < first + 100; ++i) keys.emplace_back(absl::StrCat(order[i]));
      const Encoded encoded = Must(encoder.Encode(Strings(keys)));
      inserted += encoded.inserted;
      for (int64_t i = 0; i < 100; ++i)
        codes[me][order[first + i]] = *encoded.codes.Get<int64_t>(i);
    }
  });
  EXPECT_EQ(inserted, kKeys);
  EXPECT_EQ(std::ranges::count(codes, codes[0]), kClients);
  EXPECT_EQ(Must(Must(client().Open("d")).Decode(Column::View(codes[0]))), Numerals(0, kKeys));
  std::ranges::sort(codes[0]);
  EXPECT_EQ(Column::View(codes[0]), Must(client().Sort(CodesFor(Numerals(0, kKeys)).All())).keys);
}

TEST_P(Conformance, NoCallSeesHalfOfAnother) {
  if (shards() > 1) GTEST_SKIP() << "a call is atomic on each shard";
  const Dictionary map = Create(MapOf("int64", "int64"));
  const Column keys = Range(0, 3000);
  Must(map.Upsert(keys, Range(0, 3000, 0)));
  InParallel(10, [&](int me) {
    for (int64_t round = 0; round < 40; ++round) {
      const Column same = Range(100 * round + me, 3000, 0);
      if (me < 3) {
        Must(map.Upsert(keys, same));
      } else if (me < 5) {
        Must(map.Accumulate(keys, same));
      } else if (me == 5) {
        Must(map.Rehash(round % 2 == 0 ? 0 : 50'000));
      } else {
        ASSERT_TRUE(AllEqual(me == 6 ? Exported(map, {}).values : Must(map.Find(keys))));
      }
    }
  });
}

TEST_P(Conformance, MergedCallsKeepTheirOwnCounts) {
  constexpr int kClients = 32;
  const Dictionary map = Create(MapOf("int64", "int64"));
  const Dictionary race = Create(MapOf("int64", "int64"));
  std::atomic<uint64_t> keys_won = 0;
  InParallel(kClients, [&](int me) {
    const int64_t rows = me + 1;
    for (int64_t round = 0; round < 10; ++round) {
      const int64_t first = 1000 * (me + kClients * round);
      ASSERT_EQ(Must(map.Upsert(Range(first, rows), Range(me, rows))), rows);
      ASSERT_EQ(Must(map.Insert(Range(first, 2 * rows), Range(me, 2 * rows))), rows);
      ASSERT_EQ(Must(map.Accumulate(Range(first, 3 * rows), Range(0, 3 * rows, 0))), rows);
      ASSERT_EQ(Must(map.Find(Range(first, 2 * rows))), Range(me, 2 * rows));
      ASSERT_EQ(Must(map.Erase(Range(first, 4 * rows))), 3 * rows);
      // All race for the same keys. The one whose values are stored is the one that added them.
      const Inserted result = Must(race.InsertAndFind(Range(10 * round, 10), Range(me, 10, 0)));
      ASSERT_TRUE(shards() > 1 || AllEqual(result.values));
      ASSERT_EQ(result.inserted, std::ranges::count(result.values.numbers<int64_t>(), me));
      keys_won += result.inserted;
    }
  });
  EXPECT_EQ(keys_won, 100);
  EXPECT_EQ(SizeOf(map), 0);
  // Every shard takes part in a write. Finds may be joined on their way.
  const Info info = Must(map.GetInfo());
  EXPECT_GT(info.calls, kClients * 10 * 4 * shards());
  EXPECT_LE(info.calls, kClients * 10 * 5 * shards());
  EXPECT_EQ(info.rows, 10 * (1 + 2 + 3 + 2 + 4) * kClients * (kClients + 1) / 2);
}

TEST_P(Conformance, SmallReadsOfManyThreadsEachGetTheirOwnRows) {
  constexpr int64_t kEntries = 1000;
  const Dictionary map = Create(MapOf("int64", "string"));
  const Dictionary encoder = Create(EncoderOf("string"));
  const Column words = Numerals(0, kEntries);
  Must(map.Upsert(Range(0, kEntries), words));
  const Column codes = Must(encoder.Encode(words)).codes;
  InParallel(32, [&](int me) {
    for (int64_t round = 0; round < 30; ++round) {
      const int64_t first = me * 29 + round;
      const int64_t rows = 1 + (me + round) % 11;
      ASSERT_EQ(Must(map.Find(Range(first, rows))), words.Slice(first, rows));
      ASSERT_EQ(Must(map.Find(Ints({-1, first, kNull}))),
                Strings({kNull, std::to_string(first), kNull}));
      ASSERT_EQ(Must(map.Contains(Ints({first, -1, me % 2 - 1}))),
                std::vector({true, false, me % 2 == 1}));
      ASSERT_EQ(Must(encoder.Find(words.Slice(first, rows))), codes.Slice(first, rows));
      ASSERT_EQ(Must(encoder.Decode(codes.Slice(first, rows))), words.Slice(first, rows));
    }
  });
}

TEST_P(Conformance, CallsThatQueueBehindWorkShareLaunches) {
  const Dictionary counts = Create(MapOf("int64", "int64"));
  Must(counts.Upsert(Range(1, 200'000), Range(1, 200'000)));
  std::atomic<int> working = 32;
  InParallel(33, [&](int me) {
    while (me == 32 && working > 0) Must(counts.Rehash());
    for (int i = 0; me < 32 && i < 10; ++i) EXPECT_OK(counts.Accumulate(Ints({0}), Ints({1})));
    --working;
  });
  const Info info = Must(counts.GetInfo());
  EXPECT_LT(info.launches, info.calls);
  EXPECT_EQ(Must(counts.Find(Ints({0}))), Ints({320}));
}

TEST_P(Conformance, EachKeyIsErasedByExactlyOneCall) {
  const Dictionary set = Create(SetOf("string"));
  Must(set.Insert(Numerals(0, 2000)));
  std::atomic<uint64_t> erased = 0;
  InParallel(8, [&](int) {
    for (int64_t first = 0; first < 2000; first += 100)
      erased += Must(set.Erase(Numerals(first, 100)));
  });
  EXPECT_EQ(erased, 2000);
}

TEST_P(Conformance, RefusedCallsHarmNoneBesideThem) {
  const Dictionary encoder = Create(EncoderOf("int64"));
  Must(encoder.Import(Ints({-1}), Ints({0})));
  const RawStub stub(server().address());
  InParallel(12, [&](int me) {
    for (int64_t i = 1 + me / 3 * 25; i <= 25 + me / 3 * 25; ++i) {
      if (me % 3 == 0) Must(encoder.Import(Ints({i}), Ints({i})));
      if (me % 3 == 1) {
        EXPECT_REFUSED(encoder.Import(Ints({1000 + i, -1}), Ints({1000 + i, 2000 + i})),
                       kDuplicateEntry, 1);
      }
      if (me % 3 == 2) {
        EXPECT_REFUSED(
            stub.Call("Import", "name: 'd' keys {ints: [5000, 5001]} codes {ints: 5000}"),
            kLengthMismatch);
      }
    }
  });
  EXPECT_EQ(Exported(encoder).values, Range(0, 101));
}

TEST_P(Conformance, ReadersNeverMissWhileADictionaryIsReplaced) {
  const Column keys = Range(0, 500);
  const Dictionary live = Create(MapOf("int64", "int64"));
  Must(live.Upsert(keys, Range(0, 500, 0)));
  InParallel(4, [&](int me) {
    for (int64_t version = 1, seen = 0; version <= (me == 0 ? 20 : 100); ++version) {
      if (me == 0) {
        const Dictionary next = Must(client().Create("next", live.spec()));
        Must(next.Upsert(keys, Range(version, 500, 0)));
        Must(next.Rename("d", true));
        continue;
      }
      const Column values = Must(live.Find(keys));
      ASSERT_TRUE(AllEqual(values));
      ASSERT_LE(seen, *values.Get<int64_t>(0));
      seen = *values.Get<int64_t>(0);
    }
  });
  EXPECT_EQ(Must(live.Find(Ints({0}))), Ints({20}));
}

}  // namespace
}  // namespace gpudict::testing
