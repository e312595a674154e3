// Whatever the server accepts, it can open again, in no more memory than it used.
#include "absl/strings/str_cat.h"
#include "tests/core/storage/simulated_disk.h"
#include "tests/server/fixture.h"

namespace gpudict::testing {
namespace {

TEST_F(ServerTest, ASpecTooDeepForTheLogIsRefused) {
  std::string type = "element: ELEMENT_TYPE_BINARY";
  for (int level = 0; level < 8; ++level) {
    type = absl::StrCat("element: ELEMENT_TYPE_BINARY logical { parts { type { ", type, " } } }");
  }
  EXPECT_EQ(ReasonOf("Create", absl::StrCat("name: 'd' spec { key_type { ", type, " } }")),
            ErrorReason::kInvalidRequest);
}

TEST_F(ServerTest, RehashIsReplayed) {
  ASSERT_OK(Call("Create", absl::StrCat("name: 'd' capacity: 1000000 ", kIntegerMap)));
  ASSERT_OK(Call("Rehash", "name: 'd' capacity: 128"));
  ASSERT_OK(server->Restart());
  EXPECT_THAT(*Call("Info", "name: 'd'"), ::testing::HasSubstr("capacity: 128 "));
}

TEST_F(ServerTest, ACapacityPastTheBudgetDoesNotLockEntriesAway) {
  ASSERT_OK(Call("Create", absl::StrCat("name: 'd' capacity: 1000000 ", kIntegerMap)));
  ASSERT_OK(Call("Upsert", "name: 'd' keys { ints: 1 } values { ints: 2 }"));
  ASSERT_OK(Call("Rehash", "name: 'd' capacity: 2000000"));
  server->options().memory_budget = 1 << 20;
  ASSERT_OK(server->Restart());
  EXPECT_THAT(*Call("Info", "name: 'd'"), ::testing::HasSubstr("size: 1 capacity: 64 "));
}

TEST_F(ServerTest, AWriterThatNeverAcknowledgesGoesOnAfterCallsThatChangedNothing) {
  ASSERT_OK(Call("Create", R"(name: 'e' spec { key_type { element: ELEMENT_TYPE_INT64 }
                                               encoder { frozen: true } })"));
  int sequence = 0;
  for (const char* rpc : {"Erase", "Encode", "Erase"}) {
    ASSERT_OK(Call(rpc, absl::StrCat("name: 'e' keys { ints: 1 } writer { id: 'w' sequence: ",
                                     ++sequence, " }")));
    ASSERT_OK(server->Restart());
  }
}

TEST_F(ServerTest, ARepeatedEncodeFollowsARename) {
  ASSERT_OK_AND_ASSIGN(const auto encoder,
                       Connect().Create("old", {.key = {client::Element::kString},
                                                .encoder = client::EncoderSpec{}}));
  const std::string encode =
      absl::StrCat("name: 'old' keys { strings: 'a' } writer { id: 'w' sequence: 1 instance: ",
                   encoder.GetInfo()->instance, " }");
  ASSERT_OK_AND_ASSIGN(const std::string first, Call("Encode", encode));
  ASSERT_OK(Call("Rename", "name: 'old' new_name: 'new'"));
  ASSERT_OK_AND_ASSIGN(const std::string second, Call("Encode", encode));
  EXPECT_EQ(second, first);
}

TEST_F(ServerTest, AFrozenEncoderEncodesOnAFullDisk) {
  SimulatedDisk disk;
  disk.SetCapacity(24 << 20);
  ASSERT_OK_AND_ASSIGN(const auto full,
                       TestServer::Start({.data_dir = "/data", .device = "cpu"}, {&disk}));
  ASSERT_OK_AND_ASSIGN(const auto client, client::Client::Connect(
                                              {.server = full->address(), .call_bytes = 64 << 20}));
  ASSERT_OK_AND_ASSIGN(const auto encoder, client.Create("e", {.key = {client::Element::kBinary},
                                                               .encoder = client::EncoderSpec{}}));
  const auto keys = client::Column::OfStrings(std::vector(500, std::string(60'000, 'k')));
  EXPECT_EQ(client::ReasonOf(encoder.Encode(keys).status()), ErrorReason::kDiskFull);
  ASSERT_OK(encoder.Freeze());
  EXPECT_OK(encoder.Encode(keys));
}

}  // namespace
}  // namespace gpudict::testing
