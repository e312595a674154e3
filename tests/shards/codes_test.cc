// Codes across shards, and across moves to another number of shards.
#include <algorithm>
#include <array>
#include <atomic>

#include "client/cpp/backup.h"
#include "tests/shards/fixture.h"

namespace gpudict::testing {
namespace {

int64_t BoundOf(const Dictionary& encoder) {
  return Must(encoder.GetInfo()).spec.encoder->next_code;
}

TEST_F(Shards, CodesAreNearlyDenseAndBelowTheBound) {
  const Dictionary encoder = Must(client.Create("d", EncoderOf("string")));
  const Column names = Numerals(0, 100'000);
  const Column codes = Must(encoder.Encode(names)).codes;
  EXPECT_EQ(Must(encoder.Decode(codes)), names);
  EXPECT_EQ(BoundOf(encoder), std::ranges::max(codes.numbers<int64_t>()) + 1);
  EXPECT_LT(BoundOf(encoder), 102'000);
}

TEST_F(Shards, MovesToOtherCountsKeepEveryCode) {
  const auto before = Must(TestServer::Start());
  const auto after = Must(TestServer::Start());
  const TestCluster two(2);
  const std::array homes = {ConnectTo(*before), client, two.ConnectDirectly(), ConnectTo(*after)};
  Must(homes[0].Create("codes", EncoderOf("string", {.first_code = 1, .unknown_code = 0})));
  Must(Must(homes[0].Create("map", MapOf("int64", "string"))).Upsert(keys, Numerals(0, 1000)));

  const TemporaryDirectory folder;
  std::vector<int64_t> codes;
  int64_t bound = 1;
  for (size_t move = 0; move < homes.size(); ++move) {
    SCOPED_TRACE(move);
    if (move > 0) Must(Restore(homes[move], folder.path() / "backup"));
    const Dictionary encoder = Must(homes[move].Open("codes"));
    EXPECT_EQ(BoundOf(encoder), bound);
    const auto known = std::ssize(codes);
    // The highest codes go to keys that are erased, and must stay spent all the same.
    const Column added = Must(encoder.Encode(Numerals(known, 5000))).codes;
    EXPECT_GE(std::ranges::min(added.numbers<int64_t>()), bound);
    Must(encoder.Erase(Numerals(known + 4000, 1000)));
    codes.append_range(added.numbers<int64_t>().first(4000));

    EXPECT_EQ(Must(encoder.Find(Numerals(0, known + 4000))), Column::View(codes));
    EXPECT_EQ(Must(encoder.Decode(Column::View(codes))), Numerals(0, known + 4000));
    EXPECT_EQ(Must(encoder.Decode(Ints({0, kNull, codes[7], added.Get<int64_t>(4999)}))),
              Strings({kNull, kNull, "7", kNull}));
    EXPECT_EQ(Exported(Must(homes[move].Open("map"))), (Entries{keys, Numerals(0, 1000)}));
    bound = BoundOf(encoder);
    Must(Backup(homes[move], folder.path() / "backup"));
  }
}

TEST_F(Shards, RestoreAfterALostDiskGivesNoCodeAgain) {
  const TemporaryDirectory folder;
  const Dictionary lost = Must(client.Create("d", EncoderOf("int64")));
  const Column codes = Must(lost.Encode(keys)).codes;
  Must(Backup(client, folder.path() / "backup"));
  Must(lost.Encode(Range(1000, 5000)));
  const int64_t bound = BoundOf(lost);
  cluster.shard(0).options().data_dir += "-new";
  Must(cluster.shard(0).Restart());

  Must(Restore(client, folder.path() / "backup", {.replace = true}));
  const Dictionary restored = Must(client.Open("d"));
  EXPECT_EQ(Must(restored.Decode(codes)), keys);
  EXPECT_GE(*Must(restored.Encode(Ints({-1}))).codes.Get<int64_t>(0), bound);
}

TEST_F(Shards, NoShardAssignsACodeThatAnotherImported) {
  const Dictionary encoder = Must(client.Create("d", EncoderOf("int64")));
  Must(encoder.Import(KeysOn(0, 100), Range(0, 100)));
  Must(cluster.shard(1).Restart());
  Must(client.Snapshot());
  Must(cluster.shard(2).Restart());
  EXPECT_EQ(Must(encoder.Encode(KeysOn(1, 2))).codes, Ints({100, 103}));
  EXPECT_EQ(Must(encoder.Encode(KeysOn(2, 2))).codes, Ints({101, 104}));
}

TEST_F(Shards, ImportRefusesACodeThatAnotherShardHas) {
  const Dictionary encoder =
      Must(ConnectTo(cluster.gateway(), {.call_rows = 1}).Create("d", EncoderOf("int64")));
  const Column apart = Ints({KeysOn(0).Get<int64_t>(0), KeysOn(1).Get<int64_t>(0)});
  EXPECT_REFUSED(Must(client.Open("d")).Import(apart, Ints({7, 7})), kDuplicateEntry, 1);
  EXPECT_EQ(SizeOf(encoder), 0);
  EXPECT_REFUSED(encoder.Import(apart, Ints({7, 7})), kDuplicateEntry, 1);
  EXPECT_EQ(Exported(encoder), (Entries{KeysOn(0), Ints({7})}));
}

TEST_F(Shards, ImportsThatRaceWithOneCodeDoNotBothSucceed) {
  const Dictionary encoder = Must(client.Create("d", EncoderOf("int64")));
  constexpr int64_t kRounds = 40;
  const std::array apart = {KeysOn(0, kRounds), KeysOn(1, kRounds)};
  for (int64_t code = 0; code < kRounds; ++code) {
    std::atomic<int> succeeded = 0;
    InParallel(2, [&](int me) {
      const absl::Status status = encoder.Import(apart[me].Slice(code, 1), Ints({code}));
      if (status.ok()) {
        ++succeeded;
      } else {
        EXPECT_REFUSED(status, kDuplicateEntry, 0);
      }
    });
    ASSERT_LE(succeeded, 1);
  }
}

TEST_F(Shards, ImportsThatRaceWithDifferentCodesAllSucceed) {
  const Dictionary encoder = Must(client.Create("d", EncoderOf("int64")));
  InParallel(4, [&](int me) {
    for (int64_t first = 250 * me; first < 250 * (me + 1); first += 25) {
      Must(encoder.Import(Range(first, 25), Range(first, 25)));
    }
  });
  EXPECT_EQ(Must(encoder.Decode(keys)), keys);
}

}  // namespace
}  // namespace gpudict::testing
