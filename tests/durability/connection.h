// Single calls with a chosen writer and sequence number, which the client library keeps to itself.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "tests/durability/model.h"

namespace gpudict::testing {

// Thread-safe. Never retries. Errors have the client library's reasons.
class Connection {
 public:
  explicit Connection(const std::string& address);
  ~Connection();

  // An empty `writer` sends none.
  absl::StatusOr<Reply> Send(const Write& write, const std::string& writer = "",
                             uint64_t sequence = 0) const;
  // Every dictionary, if they fit one page of List.
  absl::StatusOr<Model> Read() const;
  absl::Status Snapshot() const;

 private:
  class Calls;
  std::unique_ptr<Calls> calls_;
};

}  // namespace gpudict::testing
