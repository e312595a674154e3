// A data directory of format version 1 opens whole, in every later release.
#include <filesystem>
#include <fstream>

#include "tests/durability/ledger.h"
#include "tests/durability/simulated_server.h"

namespace gpudict::testing {
namespace {

using namespace std::string_view_literals;
using FormatTest = SimulatedServerTest;

// The files in format_v1/, built in so that the test runs anywhere.
constexpr std::pair<std::string_view, std::string_view> kVersion1[] = {
#include "format_v1.inc"
};

constexpr std::string_view kContents = "contents.txt";

absl::Status AddOne(const Connection& server, const std::string& writer) {
  return server
      .Send({Write::Kind::kSum, "count", {kSharedShape}, "", {BytesOf<int64_t>(0)}, {BytesOf(1.0)}},
            writer, 1)
      .status();
}

// What a few random writes may leave out.
void AddVectorsAndAFrozenEncoder(const Connection& server, const std::string& suffix) {
  using enum Write::Kind;
  const ModelDictionary vectors{{Element::kString, Element::kFloat32, 2}};
  const ModelDictionary encoder{{Element::kString, Element::kInt64, 0, true}};
  Must(server.Send({kCreate, "vectors" + suffix, vectors}));
  Must(server.Send({kUpsert, "vectors" + suffix, vectors, "", {"a"}, {"12345678"}}));
  Must(server.Send({kCreate, "frozen" + suffix, encoder}));
  Must(server.Send({kEncode, "frozen" + suffix, encoder, "", {"b", "a"}}));
  Must(server.Send({kFreeze, "frozen" + suffix}));
}

TEST_F(FormatTest, Version1OpensWholeAndRemembersItsWriters) {
  SimulatedDisk::Image image;
  for (const auto& [name, bytes] : kVersion1) image["data/" + std::string(name)] = bytes;
  const std::string expected = image.at("data/" + std::string(kContents));
  UseDisk(image);
  // The second time, from a snapshot in today's format.
  for (int life = 0; life < 2; ++life) {
    ASSERT_OK(Restart());
    ASSERT_OK(AddOne(*server, "in the snapshot"));
    ASSERT_OK(AddOne(*server, "in the log"));
    ASSERT_OK_AND_ASSIGN(const Model contents, server->Read());
    EXPECT_EQ(Describe(contents), expected);
    ASSERT_OK(server->Snapshot());
  }
}

// Writes ./format_new/, to be kept beside the others when the format's version rises.
TEST_F(FormatTest, DISABLED_WriteFixture) {
  ASSERT_OK(Restart());
  ASSERT_OK(server->Send({Write::Kind::kCreate, "count", {kSharedShape}}));
  std::vector<Ledger> ledgers;
  ledgers.reserve(4);
  for (int owner = 0; owner < 4; ++owner) ledgers.emplace_back(owner, owner);
  for (const std::string part : {"snapshot", "log"}) {
    if (part == "log") {
      ASSERT_OK(server->Snapshot());
    }
    ASSERT_OK(AddOne(*server, "in the " + part));
    AddVectorsAndAFrozenEncoder(*server, " in the " + part);
    for (size_t i = 0; i < 100; ++i) ASSERT_OK(ledgers[i % ledgers.size()].WriteNext(*server));
  }
  ASSERT_OK_AND_ASSIGN(const Model contents, server->Read());
  for (Ledger& ledger : ledgers) ASSERT_OK(ledger.Check(contents));
  Stop();

  const std::filesystem::path folder = "format_new";
  std::filesystem::create_directory(folder);
  std::ofstream(folder / kContents) << Describe(contents);
  for (const auto& [path, bytes] : disk->image()) {
    std::ofstream(folder / std::filesystem::path(path).filename()) << bytes;
  }
}

}  // namespace
}  // namespace gpudict::testing
