#include "client/cpp/backup.h"

#include <sys/stat.h>

#include <fstream>
#include <iterator>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "client/cpp/staging.h"
#include "tests/client/cpp/fixture.h"

namespace gpudict::testing {
namespace {

class Backups : public ClientTest {
 protected:
  std::string ReadFile() const {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  void WriteFile(std::string_view bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  void BackUpTwoSmallDictionaries() {
    Must(Must(client.Create("a", MapOf("string", "int8")))
             .Upsert(Strings({"x", "y"}), Ints({1, 2})));
    Must(Must(client.Create("b", EncoderOf("int16"))).Encode(Ints({5, 6})));
    Must(Backup(client, path));
  }

  TemporaryDirectory folder;
  std::filesystem::path path = folder.path() / "backup";
};

TEST_F(Backups, RestoreOnAnotherServerKeepsEverything) {
  const Type date{Element::kInt32, 0, {.kind = LogicalType::Kind::kDate}};
  Must(Must(client.Create("vectors",
                          {.key = date, .value = Type{Element::kFloat32, 2}, .max_occupancy = 0.5}))
           .Upsert(Ints({1, 2}), Numbers<float>({1, -0.0, 3, 4}, 2)));
  // Large enough for many records and more than one batch.
  Must(Must(client.Create("large", Volatile(MapOf("int64", "string"))))
           .Upsert(Range(0, 40'000), Numerals(0, 40'000, 1000)));
  Must(Must(client.Create("set", SetOf("binary"))).Insert(Strings({"", "\xff"})));
  Must(client.Create("empty", EncoderOf("id128", {.next_code = 9})));
  const Dictionary encoder = Must(client.Create(
      "encoder", EncoderOf("string", {.first_code = 2, .unknown_code = 0, .null_code = 1})));
  Must(encoder.Encode(Numerals(0, 100)));
  Must(encoder.Erase(Numerals(90, 10)));
  Must(encoder.Freeze());
  const std::vector<Info> originals = Must(client.List());
  const Staging unfinished = Must(Staging::Begin(client, "unfinished", SetOf("int8"), false));

  uint64_t progress = 0;
  EXPECT_EQ(
      Must(Backup(client, path, {.on_progress = [&](uint64_t entries) { progress += entries; }}))
          .size(),
      5);
  EXPECT_EQ(progress, 40'094);
  const auto other_server = Must(TestServer::Start());
  const Client other = ConnectTo(*other_server);
  EXPECT_EQ(Must(Restore(other, path)).size(), 5);
  EXPECT_EQ(Must(other.List()).size(), 5);
  for (const Info& original : originals) {
    const Dictionary restored = Must(other.Open(original.name));
    EXPECT_EQ(restored.spec(), original.spec) << original.name;
    EXPECT_EQ(Exported(restored), Exported(Must(client.Open(original.name)))) << original.name;
  }
}

TEST_F(Backups, RestoreOverwritesOnlyWhenTold) {
  BackUpTwoSmallDictionaries();
  Must(client.Drop("a"));
  Must(Must(client.Open("b")).Clear());
  EXPECT_REFUSED(Restore(client, path), kDictionaryExists);
  EXPECT_EQ(Must(client.List()).size(), 1);
  EXPECT_REFUSED(Restore(client, path, {.names = {"a", "c"}}), kDictionaryNotFound);
  EXPECT_EQ(Must(Restore(client, path, {.names = {"a"}})).size(), 1);
  EXPECT_EQ(Must(client.GetInfo("b")).size, 0);
  Must(Restore(client, path, {.replace = true}));
  EXPECT_EQ(Must(client.GetInfo("b")).size, 2);
}

TEST_F(Backups, RestoreOverTheSameEncoderGivesNoCodeToASecondKey) {
  BackUpTwoSmallDictionaries();
  EXPECT_EQ(Must(Must(client.Open("b")).Encode(Ints({7}))).codes, Ints({2}));
  Must(Restore(client, path, {.replace = true}));
  const Dictionary restored = Must(client.Open("b"));
  EXPECT_EQ(Must(restored.Encode(Ints({8, 5}))).codes, Ints({3, 0}));
  EXPECT_EQ(Must(restored.Decode(Ints({2}))).CountNulls(), 1);

  Must(restored.Drop());
  Must(client.Create("b", EncoderOf("int16", {.next_code = 100})));
  Must(Restore(client, path, {.replace = true}));
  EXPECT_EQ(Must(client.GetInfo("b")).spec.encoder->next_code, 2);
}

TEST_F(Backups, PipeIsRefusedRatherThanCalledDamaged) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(absl::IsInvalidArgument(Restore(client, path).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Backup(client, path).status()));
}

TEST_F(Backups, EveryCutAndEveryChangedByteIsNoticed) {
  BackUpTwoSmallDictionaries();
  Must(client.Drop("a"));
  const std::string good = ReadFile();
  for (size_t i = 0; i <= good.size(); ++i) {
    WriteFile(i < good.size() ? good.substr(0, i) : good + '\0');
    const absl::Status status = VerifyBackup(path).status();
    ASSERT_TRUE(absl::IsDataLoss(status) && absl::StrContains(status.message(), path.native()))
        << i << ": " << status;
    std::string changed = good;
    changed[i % good.size()] ^= 1;
    WriteFile(changed);
    ASSERT_FALSE(Restore(client, path, {.names = {"a"}}).ok()) << i;
  }
  EXPECT_EQ(Must(client.List()).size(), 1);
}

TEST_F(Backups, RestoreThatDoesNotFitPublishesNothing) {
  BackUpTwoSmallDictionaries();
  Must(Must(client.Create("c", Volatile(SetOf("string")))).Insert(Numerals(0, 10'000, 1000)));
  Must(Backup(client, path));
  const auto small_server = Must(TestServer::Start({.device = "cpu", .memory_budget = 8 << 20}));
  EXPECT_REFUSED(Restore(ConnectTo(*small_server), path), kOutOfMemory);
  EXPECT_TRUE(Must(ConnectTo(*small_server).List()).empty());
}

TEST_F(Backups, FailedBackupLeavesThePreviousOneAndNoOtherFile) {
  BackUpTwoSmallDictionaries();
  const std::string previous = ReadFile();
  EXPECT_REFUSED(Backup(client, path, {.names = {"a", "missing"}}), kDictionaryNotFound);
  EXPECT_FALSE(Backup(client, folder.path()).ok());
  EXPECT_FALSE(Backup(client, folder.path() / "no" / "folder").ok());
  EXPECT_EQ(ReadFile(), previous);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Backups, DictionaryRenamedDuringABackupIsInIt) {
  BackUpTwoSmallDictionaries();
  Must(Backup(client, path,
              {.on_progress = [&](uint64_t) { client.Rename("b", "c").IgnoreError(); }}));
  const std::vector<Info> infos = Must(VerifyBackup(path));
  ASSERT_EQ(infos.size(), 2);
  EXPECT_EQ(infos[1].name, "c");
}

TEST_F(Backups, FormatOneStaysReadable) {
  std::string bytes;
  ASSERT_TRUE(
      absl::HexStringToBytes("677075646963742d626b757001000000"
                             "13000000d1e9a37d0a0f0a016412080a02080c1202080420011001"
                             "2d000000a6a73acb1a1b080c180122036b65792a10000000000000000003000000000"
                             "00000220e0804180122080700000000000000"
                             "0000000015002fb7",
                             &bytes));
  WriteFile(bytes);
  Must(Restore(client, path));
  EXPECT_EQ(Exported(Must(client.Open("d"))), (Entries{Strings({"key"}), Ints({7})}));
}

}  // namespace
}  // namespace gpudict::testing
