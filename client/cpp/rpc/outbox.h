// The open calls of a stream: which go in its next message, and which a result is for.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "client/cpp/rpc/joined_read.h"

namespace gpudict::client {

// A message and an operation each cost far more than a small read's rows. So reads that are alike
// wait until they are about as many as those under way, and then leave as one. Nothing waits for a
// write or for another dictionary. Not thread-safe.
class Outbox {
 public:
  using CallPtr = std::unique_ptr<StreamCall>;

  void Add(CallPtr call);
  // Null if it has been given out already.
  CallPtr Take(uint64_t id);
  // For when the stream has ended.
  std::vector<CallPtr> TakeAll();

  bool has_waiters() const { return !with_waiters_.empty(); }
  // Makes them all due, since what they wait for may never end.
  void ReleaseWaiters();

  // Adds the operations that are due to an empty message.
  void Fill(v1::StreamRequest& message);
  // Whom to Deliver it to. If a joined read failed and any of its calls could be the cause, there
  // is no one: they become due again, each by itself.
  Passengers Land(const v1::StreamResult& result);

 private:
  // The method, the name, and the column's element and dimension.
  using Likeness = std::tuple<const Method*, std::string, int, uint32_t>;
  struct Member {
    uint64_t id;
    uint64_t rows = 0;
  };
  using Members = absl::InlinedVector<Member, 1>;
  struct Reads {
    Members waiting;
    // Of their requests and likely replies.
    uint64_t waiting_bytes = 0;
    size_t under_way = 0;
    // In the last reply.
    uint64_t reply_bytes_per_row = 0;
  };
  using Lane = std::pair<const Likeness, Reads>;
  struct Operation {
    Members members;
    // Null unless it is a read that others can wait for.
    Lane* lane = nullptr;
  };

  // Makes an operation of the waiting reads.
  void Release(Lane& lane);
  // Gives the bytes that it has added.
  uint64_t Write(Operation operation, v1::StreamRequest& message);
  // So many are no longer under way.
  void Settle(Lane* lane, size_t reads);

  absl::flat_hash_map<uint64_t, CallPtr> calls_;
  // Each has reads that wait or are under way.
  absl::node_hash_map<Likeness, Reads> lanes_;
  std::vector<Lane*> with_waiters_;
  std::deque<Operation> due_;
  // By the ID of the first call.
  absl::flat_hash_map<uint64_t, Operation> sent_;
};

}  // namespace gpudict::client
