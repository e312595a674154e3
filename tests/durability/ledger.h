// Random writes, and a record of which were acknowledged.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tests/durability/connection.h"
#include "tests/durability/model.h"
#include "tests/durability/random_writes.h"

namespace gpudict::testing {

// One writer with one call at a time. A server that breaks a promise gives an INTERNAL error.
class Ledger {
 public:
  // `start` is what the server holds already.
  explicit Ledger(uint64_t seed, int owner = 0, const Model& start = {});

  // Sends the write whose fate is unknown, or else a new one, and checks the reply. Passes on the
  // call's error: a refusal must have changed nothing, and after any other the fate is unknown.
  absl::Status WriteNext(const Connection& server);
  // Sends the last acknowledged write again, which must change nothing.
  absl::Status RepeatLast(const Connection& server);
  // `contents` must show every acknowledged write, and the one in doubt whole or not at all. Once
  // shown, that one must stay.
  absl::Status Check(const Model& contents);

  // Whether Check has seen a write that was never acknowledged.
  bool saw_unacknowledged_write() const { return in_doubt_was_seen_; }

 private:
  struct Acknowledged {
    Write write;
    Reply reply;
  };

  std::string WriterId() const;

  RandomWrites writes_;
  Model model_;
  int owner_;
  uint64_t refusals_ = 0;
  // Of the last acknowledged write.
  uint64_t sequence_ = 0;
  std::optional<Acknowledged> last_;
  std::optional<Write> in_doubt_;
  bool in_doubt_was_seen_ = false;
};

// Several ledgers that write at once.
class Ledgers {
 public:
  // Creates the dictionary that they share.
  absl::Status SetUp(const Connection& server, uint64_t seed);

  // Calls `stop`, which must make the server fail their calls, once `count` writes are
  // acknowledged or the server is gone.
  absl::Status WriteUntilStopped(const Connection& server, uint64_t count,
                                 absl::FunctionRef<void()> stop);
  // Checks what the server holds, and that repeating the last writes leaves it so.
  absl::Status Check(const Connection& server);

  uint64_t acknowledged() const { return acknowledged_; }
  // Writes that Check found applied though their caller never heard so.
  uint64_t unacknowledged() const { return unacknowledged_; }

 private:
  std::vector<Ledger> ledgers_;
  uint64_t acknowledged_ = 0;
  uint64_t unacknowledged_ = 0;
};

}  // namespace gpudict::testing
