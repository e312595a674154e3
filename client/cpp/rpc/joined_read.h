// Several reads of one dictionary as one, and its reply cut up again.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/container/inlined_vector.h"
#include "client/cpp/rpc/stream_call.h"

namespace gpudict::client {

// The keys or codes of a read whose columns are packed and travel in messages. Otherwise null.
const v1::Column* JoinableColumn(const StreamCall& call);

// The calls have one method and one name, and joinable columns of one type. Puts all
// their rows in `joined`, a copy of one of the requests.
void JoinReads(std::span<const StreamCall* const> calls, Message& joined);

// A call that an operation stands for.
struct Passenger {
  // Null if it has ended early.
  std::unique_ptr<StreamCall> call;
  uint64_t rows;
};
using Passengers = absl::InlinedVector<Passenger, 1>;

// Finishes the calls, each with its share of the result.
void Deliver(v1::StreamResult& result, const Passengers& passengers);

}  // namespace gpudict::client
