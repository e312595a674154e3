// A full disk refuses writes, while reads and Drop work and bring the space back.
#include "absl/time/clock.h"
#include "tests/durability/simulated_server.h"

namespace gpudict::testing {
namespace {

using enum Write::Kind;

constexpr Shape kShape = {Element::kInt64, Element::kBinary};

class FullDiskTest : public SimulatedServerTest {
 protected:
  void SetUp() override {
    disk->SetCapacity(24 << 20);
    ASSERT_OK(Restart());
    for (const char* name : {"kept", "large"}) ASSERT_OK(server->Send({kCreate, name, {kShape}}));
    ASSERT_OK(Put("kept", 0, 100));

    int64_t key = 0;
    for (const size_t bytes : {1 << 19, 1 << 13, 1 << 7}) {
      absl::Status status;
      while ((status = Put("large", key, bytes)).ok()) ++key;
      ASSERT_EQ(ReasonOf(status), ErrorReason::kDiskFull) << status;
    }
    stored = key;
  }

  absl::Status Put(const std::string& name, int64_t key, size_t bytes) {
    return server->Send({kUpsert, name, {kShape}, "", {BytesOf(key)}, {std::string(bytes, 'v')}})
        .status();
  }

  void ExpectSizes(const std::map<std::string, size_t>& expected) {
    ASSERT_OK_AND_ASSIGN(const Model contents, server->Read());
    std::map<std::string, size_t> sizes;
    for (const auto& [name, dictionary] : contents) sizes[name] = dictionary.entries.size();
    EXPECT_EQ(sizes, expected);
  }

  // The snapshot that frees the space runs in the background.
  absl::Status PutOnceThereIsRoom() {
    absl::Status status;
    for (int attempt = 0; attempt < 3000 && !(status = Put("kept", 1, 1 << 19)).ok(); ++attempt) {
      absl::SleepFor(absl::Milliseconds(10));
    }
    return status;
  }

  size_t stored = 0;
};

TEST_F(FullDiskTest, ReadsWorkAndDropBringsSpaceBack) {
  ExpectSizes({{"kept", 1}, {"large", stored}});
  ASSERT_OK(server->Send({kDrop, "large"}));
  ASSERT_OK(PutOnceThereIsRoom());
  ASSERT_OK(Restart());
  ExpectSizes({{"kept", 2}});
}

TEST_F(FullDiskTest, SoDoesClearAfterARestartWithNoByteFree) {
  Stop();
  disk->RebootAfterPowerCut(/*seed=*/1);
  disk->SetCapacity(disk->used_bytes());
  ASSERT_OK(Restart());
  ExpectSizes({{"kept", 1}, {"large", stored}});
  ASSERT_OK(server->Send({kClear, "large"}));
  ASSERT_OK(PutOnceThereIsRoom());
  ExpectSizes({{"kept", 2}, {"large", 0}});
}

TEST_F(FullDiskTest, WritesResumeWhenTheDiskGrows) {
  disk->SetCapacity(100 << 20);
  ASSERT_OK(PutOnceThereIsRoom());
  ASSERT_OK(Restart());
  ExpectSizes({{"kept", 2}, {"large", stored}});
}

}  // namespace
}  // namespace gpudict::testing
