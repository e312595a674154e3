// A full disk refuses writes before they are appended, and deleting data gives the space back.
#include "tests/core/storage/store_fixture.h"

namespace gpudict::storage {
namespace {

constexpr Store::Urgency kFreesSpace = Store::Urgency::kFreesSpace;

class FullDiskTest : public StoreTest {
 protected:
  void SetUp() override {
    disk->SetCapacity(10 << 20);
    ASSERT_OK(Open());
    for (const size_t size : {1 << 20, 1 << 14, 1 << 8, 1}) {
      absl::Status status;
      while ((status = Write({std::string(size, 'x')})).ok()) ++written;
      ASSERT_TRUE(HasReason(status, reason::kDiskFull)) << status;
    }
    ASSERT_GT(written, 0);
  }

  // As if another program took every byte that is free.
  void Squeeze() { disk->SetCapacity(disk->used_bytes()); }

  size_t written = 0;
};

TEST_F(FullDiskTest, DropsAreLoggedAlsoAfterAPowerCut) {
  Squeeze();
  ASSERT_OK(Write({"drop"}, kFreesSpace));
  store.reset();
  disk->RebootAfterPowerCut(/*seed=*/1);
  Squeeze();
  ASSERT_OK(Open());
  EXPECT_EQ(log_records.size(), written + 1);
  EXPECT_TRUE(HasReason(Append("x"), reason::kDiskFull));
  EXPECT_OK(Write({"drop"}, kFreesSpace));
}

TEST_F(FullDiskTest, ASnapshotUsesTheMarginAndGivesSpaceBack) {
  Squeeze();
  ASSERT_OK(Write({"drop"}, kFreesSpace));
  ASSERT_TRUE(store->WantsSnapshot());
  {
    ASSERT_OK_AND_ASSIGN(const auto writer, store->BeginSnapshot());
    EXPECT_TRUE(HasReason(Append("x"), reason::kDiskFull));
    ASSERT_OK(writer->Add(absl::Cord(std::string(1 << 19, 's'))));
    ASSERT_OK(writer->Commit());
  }
  EXPECT_OK(Write({std::string(1 << 20, 'x')}));
  EXPECT_FALSE(store->WantsSnapshot());
}

TEST_F(FullDiskTest, SnapshotsThatDoNotFitLoseNothingAndLeaveRoomForDrops) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(HasReason(Snapshot({std::string(9 << 20, 's')}), reason::kDiskFull));
    Squeeze();
    ASSERT_OK(Write({"drop"}, kFreesSpace));
  }
  ASSERT_OK(Open());
  EXPECT_EQ(log_records.size(), written + 3);
}

TEST_F(FullDiskTest, AFailedSnapshotGivesTheMarginBack) {
  ASSERT_FALSE(Snapshot({std::string(9 << 20, 's')}).ok());
  Squeeze();
  EXPECT_OK(Snapshot({std::string(3 << 20, 's')}));
}

TEST_F(FullDiskTest, ASmallSnapshotFitsEvenIfAnotherProgramTookTheLentMargin) {
  {
    ASSERT_OK_AND_ASSIGN(const auto abandoned, store->BeginSnapshot());
    ASSERT_OK(Write({"drop"}, kFreesSpace));
    Squeeze();
  }
  EXPECT_OK(Snapshot({std::string(1 << 16, 's')}));
  EXPECT_OK(Write({"drop"}, kFreesSpace));
}

TEST_F(FullDiskTest, WritesResumeWhenSpaceIsFreed) {
  disk->SetCapacity(20 << 20);
  EXPECT_OK(Write({std::string(1 << 20, 'x')}));
}

TEST_F(FullDiskTest, ARefusedReservationHoldsNoSpace) {
  disk->SetCapacity(20 << 20);
  const uint64_t used = disk->used_bytes();
  EXPECT_TRUE(HasReason(store->Reserve(1 << 30, Store::Urgency::kNormal), reason::kDiskFull));
  EXPECT_EQ(disk->used_bytes(), used);
}

TEST_F(FullDiskTest, AReservationCoversSeveralRecordsWhateverHappensToTheDisk) {
  disk->SetCapacity(30 << 20);
  const absl::Cord record(std::string((4 << 20) + 1, 'x'));
  ASSERT_OK(store->Reserve(3 * (record.size() + Store::kRecordOverhead), kFreesSpace));
  Squeeze();
  for (int i = 0; i < 3; ++i) store->Append(record);
  EXPECT_OK(AwaitDurable());
}

}  // namespace
}  // namespace gpudict::storage
