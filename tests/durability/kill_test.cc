// The real program, killed at random moments, keeps every acknowledged write and applies each once.
#include <gtest/gtest.h>

#include <csignal>
#include <iostream>
#include <random>

#include "absl/time/clock.h"
#include "tests/durability/ledger.h"
#include "tests/durability/server_process.h"
#include "tests/support/client_testing.h"
#include "tests/support/settings.h"

namespace gpudict::testing {
namespace {

class KillTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(Restart()); }

  absl::Status Restart() {
    process.reset();
    GPUDICT_ASSIGN_OR_RETURN(process, ServerProcess::Start(command));
    server = std::make_unique<Connection>(process->address());
    return absl::OkStatus();
  }

  TemporaryDirectory directory;
  ServerCommand command{directory.path(), TestDevice(), {"--snapshot-after=4096"}};
  std::unique_ptr<ServerProcess> process;
  std::unique_ptr<Connection> server;
};

TEST_F(KillTest, RoundsAgainstALedger) {
  const uint64_t rounds = QuickOrLong(30, 1000);
  std::mt19937 random(1);
  Ledgers ledgers;
  ASSERT_OK(ledgers.SetUp(*server, /*seed=*/1));
  for (uint64_t round = 0; round < rounds; ++round) {
    SCOPED_TRACE(round);
    ASSERT_OK(ledgers.WriteUntilStopped(*server, 1 + random() % 200, [&] {
      absl::SleepFor(absl::Microseconds(random() % 1000));
      EXPECT_EQ(process->Stop(SIGKILL), 128 + SIGKILL) << process->Log();
    }));
    if (round % 4 == 0) {
      const ServerProcess killed_while_starting(command);
      absl::SleepFor(absl::Microseconds(random() % 40'000));
    }
    ASSERT_OK(Restart());
    ASSERT_OK(ledgers.Check(*server));
  }
  std::cout << rounds << " rounds, " << ledgers.acknowledged() << " acknowledged writes, "
            << ledgers.unacknowledged() << " applied without a reply and sent again\n";
}

// No model can predict these, so the server is held to what it showed before.
TEST_F(KillTest, RoundedSumsAndRacedCodesComeBackBitForBit) {
  const ModelDictionary sums{kSharedShape};
  const ModelDictionary codes{{Element::kInt64, Element::kInt64, 0, true}};
  ASSERT_OK(server->Send({Write::Kind::kCreate, "sums", sums}));
  ASSERT_OK(server->Send({Write::Kind::kCreate, "codes", codes}));
  const auto race = [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    for (int call = 0; call < 5; ++call) {
      Write sum{Write::Kind::kSum, "sums", sums};
      Write encode{Write::Kind::kEncode, "codes", codes};
      for (int row = 0; row < 20'000; ++row) {
        sum.keys.push_back(BytesOf(random() % 50));
        sum.values.push_back(BytesOf(std::lognormal_distribution(0.0, 8.0)(random)));
        if (row < 500) encode.keys.push_back(BytesOf(random() % 10'000));
      }
      EXPECT_OK(server->Send(sum));
      EXPECT_OK(server->Send(encode));
    }
  };
  // With no snapshot, all of it is replayed from the log.
  command.flags.clear();
  ASSERT_OK(Restart());
  InParallel(4, race);
  ASSERT_OK_AND_ASSIGN(const Model before, server->Read());
  ASSERT_OK(Restart());
  ASSERT_OK_AND_ASSIGN(const Model after, server->Read());
  EXPECT_EQ(before.at("sums").entries.size(), 50);
  EXPECT_TRUE(after == before);
}

TEST_F(KillTest, ARetryNeverReachesADictionaryCreatedAgain) {
  const Write create{Write::Kind::kCreate, "counts", {kSharedShape}};
  ASSERT_OK_AND_ASSIGN(const Reply created, server->Send(create));
  const Write sum{Write::Kind::kSum,     "counts",      {kSharedShape, created.instance}, "",
                  {BytesOf<int64_t>(1)}, {BytesOf(1.0)}};
  ASSERT_OK(server->Send(sum, "applied", 1));
  ASSERT_OK(server->Send({Write::Kind::kDrop, "counts"}));
  ASSERT_OK(server->Snapshot());
  ASSERT_OK(Restart());
  ASSERT_OK(server->Send(create));

  EXPECT_OK(server->Send(sum, "applied", 1));
  EXPECT_REFUSED(server->Send(sum, "never arrived", 1), kDictionaryReplaced);
  ASSERT_OK_AND_ASSIGN(const Model contents, server->Read());
  EXPECT_TRUE(contents.at("counts").entries.empty());
}

TEST_F(KillTest, SigtermAnswersEveryWriteThatItApplies) {
  Ledgers ledgers;
  ASSERT_OK(ledgers.SetUp(*server, /*seed=*/2));
  for (uint64_t round = 0; round < QuickOrLong(5, 100); ++round) {
    ASSERT_OK(ledgers.WriteUntilStopped(
        *server, 50, [&] { EXPECT_EQ(process->Stop(SIGTERM), 0) << process->Log(); }));
    ASSERT_OK(Restart());
    ASSERT_OK(ledgers.Check(*server));
  }
  EXPECT_EQ(ledgers.unacknowledged(), 0);
}

TEST_F(KillTest, TheLedgerNoticesALostWrite) {
  Ledger ledger(/*seed=*/3);
  ASSERT_OK_AND_ASSIGN(const Model before, server->Read());
  ASSERT_OK(ledger.WriteNext(*server));
  EXPECT_TRUE(absl::IsInternal(ledger.Check(before)));
}

}  // namespace
}  // namespace gpudict::testing
