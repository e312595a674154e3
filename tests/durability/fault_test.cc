// Power cuts, failing file calls and failing allocations lose nothing that a reply showed.
#include <atomic>
#include <future>
#include <iostream>
#include <random>

#include "tests/durability/ledger.h"
#include "tests/durability/simulated_server.h"

namespace gpudict::testing {
namespace {

using Fault = SimulatedDisk::Fault;

class FaultTest : public SimulatedServerTest {
 protected:
  absl::Status Check(Ledger& ledger) {
    GPUDICT_ASSIGN_OR_RETURN(const Model contents, server->Read());
    return ledger.Check(contents);
  }

  // Two lives of a server, the second recovering a snapshot and a log. Goes on past refusals, and
  // ends at any other error.
  absl::Status RunScript(Ledger& ledger, int writes_per_step) {
    for (int step = 0; step < 3; ++step) {
      if (step == 1) {
        // A failed snapshot is no reason to stop.
        server->Snapshot().IgnoreError();
      } else {
        GPUDICT_RETURN_IF_ERROR(Restart());
      }
      for (int i = 0; i < writes_per_step; ++i) {
        const absl::Status status = ledger.WriteNext(*server);
        GPUDICT_RETURN_IF_ERROR(ReasonOf(status) == ErrorReason::kOutOfMemory ? Check(ledger)
                                                                              : status);
      }
    }
    return absl::OkStatus();
  }

  absl::Status RecoverAndGoOn(Ledger& ledger) {
    GPUDICT_RETURN_IF_ERROR(Restart());
    GPUDICT_RETURN_IF_ERROR(Check(ledger));
    GPUDICT_RETURN_IF_ERROR(ledger.WriteNext(*server));
    return Check(ledger);
  }
};

TEST_F(FaultTest, SeededPowerCutsUnderConcurrentWriters) {
  options.snapshot_after = 4096;
  std::mt19937 random(1);
  Ledgers ledgers;
  ASSERT_OK(Restart());
  ASSERT_OK(ledgers.SetUp(*server, /*seed=*/1));
  for (uint64_t round = 0; round < QuickOrLong(30, 1000); ++round) {
    SCOPED_TRACE(round);
    disk->InjectAtCall(1 + random() % 300, Fault::kHalt);
    ASSERT_OK(ledgers.WriteUntilStopped(*server, /*count=*/1000, [&] { running.reset(); }));
    ASSERT_TRUE(disk->fault_struck());
    disk->RebootAfterPowerCut(random());
    ASSERT_OK(Restart());
    ASSERT_OK(ledgers.Check(*server));
  }
}

TEST_F(FaultTest, EveryFileCallFails) {
  std::atomic<int> failures_reported = 0;
  environment.on_failure = [&](const absl::Status&) { ++failures_reported; };
  uint64_t call = 0;
  for (bool struck = true; struck;) {
    SCOPED_TRACE(++call);
    UseDisk({});
    failures_reported = 0;
    disk->InjectAtCall(call, Fault::kOneCall);
    Ledger ledger(/*seed=*/1);
    const absl::Status status = RunScript(ledger, QuickOrLong(4, 30));
    const bool failed_while_serving = !status.ok() && running != nullptr;
    Stop();
    struck = disk->fault_struck();
    ASSERT_TRUE(status.ok() || struck) << status;
    if (failed_while_serving) {
      ASSERT_EQ(ReasonOf(status), ErrorReason::kStorageFailed) << status;
      ASSERT_GT(failures_reported, 0);
    }
    disk->RebootAfterPowerCut(call);
    ASSERT_OK(RecoverAndGoOn(ledger));
  }
  std::cout << call - 1 << " file calls failed in turn\n";
  EXPECT_GT(call, 50);
}

TEST_F(FaultTest, EveryDeviceAllocationFails) {
  // Shared, as the last server outlives this function.
  const auto allocations_left = std::make_shared<std::atomic<int64_t>>();
  environment.fail_allocation = [=] { return --*allocations_left == 0; };
  int64_t allocation = 0;
  for (bool struck = true; struck;) {
    SCOPED_TRACE(++allocation);
    UseDisk({});
    *allocations_left = allocation;
    Ledger ledger(/*seed=*/1);
    const absl::Status status = RunScript(ledger, QuickOrLong(5, 40));
    struck = allocations_left->exchange(-1) <= 0;
    // Only start-up may give up for lack of memory.
    ASSERT_TRUE(status.ok() || (running == nullptr && absl::IsResourceExhausted(status))) << status;
    if (status.ok()) {
      ASSERT_OK(Check(ledger));
    }
    ASSERT_OK(RecoverAndGoOn(ledger));
  }
  std::cout << allocation - 1 << " allocations failed in turn\n";
  EXPECT_GT(allocation, 10);
}

TEST_F(FaultTest, NoReadShowsAWriteThatCouldStillBeLost) {
  ASSERT_OK(Restart());
  ASSERT_OK(server->Send({Write::Kind::kCreate, "map", {kSharedShape}}));
  disk->PauseSyncs(true);
  auto written = std::async(std::launch::async, [&] {
    return server->Send(
        {Write::Kind::kUpsert, "map", {kSharedShape}, "", {BytesOf<int64_t>(1)}, {BytesOf(1.0)}});
  });
  disk->AwaitPausedSync();
  auto read = std::async(std::launch::async, [&] { return server->Read(); });
  // A read that does not wait for the disk gets its chance to answer.
  read.wait_for(std::chrono::milliseconds(200));
  disk->InjectAtCall(1, Fault::kHalt);
  disk->PauseSyncs(false);

  EXPECT_EQ(ReasonOf(written.get().status()), ErrorReason::kStorageFailed);
  const absl::StatusOr<Model> seen = read.get();
  EXPECT_TRUE(seen.ok() ? seen->at("map").entries.empty() : absl::IsUnavailable(seen.status()));
}

}  // namespace
}  // namespace gpudict::testing
