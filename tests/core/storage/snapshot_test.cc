// Snapshots replace the log's past, and keep its size bounded.
#include <future>

#include "core/storage/snapshot_schedule.h"
#include "tests/core/storage/store_fixture.h"

namespace gpudict::storage {
namespace {

using SnapshotTest = StoreTest;

TEST_F(SnapshotTest, ReplacesWhatCameBeforeItsStart) {
  ASSERT_OK(Open());
  ASSERT_OK(Write({"a"}));
  ASSERT_OK(Snapshot({"old"}));
  ASSERT_OK(Write({"b"}));
  {
    ASSERT_OK_AND_ASSIGN(const auto writer, store->BeginSnapshot());
    EXPECT_FALSE(store->BeginSnapshot().ok());
    ASSERT_OK(Append("c"));
    ASSERT_OK(writer->Add(absl::Cord("new")));
    ASSERT_OK(writer->Commit());
  }
  EXPECT_EQ(Paths(), (Records{"data/lock", SegmentPath(3), SnapshotPath(3)}));
  ASSERT_OK(Open());
  EXPECT_EQ(snapshot_records, Records{"new"});
  EXPECT_EQ(log_records, Records{"c"});
}

TEST_F(SnapshotTest, MayFollowAnotherWithNoRecordBetween) {
  ASSERT_OK(Open());
  ASSERT_OK(Snapshot({"first"}));
  ASSERT_OK(Snapshot({"second"}));
  ASSERT_OK(Open());
  EXPECT_EQ(snapshot_records, Records{"second"});
}

TEST_F(SnapshotTest, IsNotPublishedIfARecordAppendedMeanwhileIsLost) {
  ASSERT_OK(Open());
  ASSERT_OK_AND_ASSIGN(auto writer, store->BeginSnapshot());
  disk->PauseSyncs(true);
  ASSERT_OK(Append("a"));
  disk->AwaitPausedSync();
  disk->InjectAtCall(1, SimulatedDisk::Fault::kOneCall);
  auto committed = std::async(std::launch::async, [&] { return writer->Commit(); });
  disk->PauseSyncs(false);
  EXPECT_TRUE(HasReason(committed.get(), reason::kStorageFailed));
  writer.reset();
  EXPECT_EQ(Paths(), (Records{"data/lock", SegmentPath(1)}));
}

TEST_F(SnapshotTest, AnAbandonedOneLeavesNothingAndLosesNothing) {
  ASSERT_OK(Open());
  ASSERT_OK(Write({"a"}));
  ASSERT_OK(store->BeginSnapshot().value()->Add(absl::Cord(RandomBytes(5 << 20, 1))));
  ASSERT_OK(Write({"b"}));
  EXPECT_EQ(Paths(), (Records{"data/lock", SegmentPath(1), SegmentPath(2)}));
  ASSERT_OK(Open());
  EXPECT_EQ(log_records, (Records{"a", "b"}));
}

TEST_F(SnapshotTest, IsWantedOnceTheLogOutgrowsTheThresholdAndTheLastSnapshot) {
  options.snapshot_after = 1000;
  const std::string record(600, 'x');
  ASSERT_OK(Open());
  ASSERT_OK(Write({record}));
  EXPECT_FALSE(store->WantsSnapshot());
  ASSERT_OK(Write({record}));
  EXPECT_TRUE(store->WantsSnapshot());

  ASSERT_OK(Snapshot({record, record, record}));
  ASSERT_OK(Write({record, record}));
  ASSERT_OK(Open());
  EXPECT_FALSE(store->WantsSnapshot());
  ASSERT_OK(Write({record, record}));
  EXPECT_TRUE(store->WantsSnapshot());
  ASSERT_OK_AND_ASSIGN(const auto writer, store->BeginSnapshot());
  EXPECT_FALSE(store->WantsSnapshot());
}

TEST_F(SnapshotTest, WritesThatOutrunItAreRefusedUntilItCatchesUp) {
  options.max_log_lead = 1000;
  const std::string record(2000, 'x');
  ASSERT_OK(Open());
  ASSERT_OK_AND_ASSIGN(const auto writer, store->BeginSnapshot());
  ASSERT_OK(Append(record));
  EXPECT_TRUE(HasReason(Append(record), reason::kOverloaded));
  EXPECT_OK(Append("drop", Store::Urgency::kFreesSpace));
  ASSERT_OK(writer->Add(absl::Cord(record)));
  EXPECT_OK(Append(record));
}

TEST(SnapshotScheduleTest, PausesLongerAfterEachFailureUntilDataShrinks) {
  SnapshotSchedule schedule(/*snapshot_after=*/10, /*max_log_lead=*/10, /*snapshot_bytes=*/0,
                            /*log_bytes=*/11);
  const absl::Time now = absl::UnixEpoch();
  for (const absl::Duration pause : {absl::Milliseconds(250), absl::Milliseconds(500)}) {
    schedule.Started();
    schedule.Failed(now);
    EXPECT_FALSE(schedule.Due(now + pause - absl::Milliseconds(1)));
    EXPECT_TRUE(schedule.Due(now + pause));
  }
  schedule.DataShrank();
  EXPECT_TRUE(schedule.Due(now));
}

}  // namespace
}  // namespace gpudict::storage
