// One call on rows, as a leg to each shard that has some.
#pragma once

#include <vector>

#include "client/cpp/rpc/method.h"
#include "client/cpp/shards/cluster.h"
#include "client/cpp/shards/routing.h"

namespace gpudict::client::shards {

// The fields that the calls on rows have in common. Each of these is blank or does nothing where a
// message lacks the field.
const v1::Writer& WriterIn(const Message& request);
uint64_t InstanceOf(const Leg& leg);
void SetCount(const Message& request, Message& response, uint64_t count);

// Whether the call is on some of a dictionary's rows, and whether such a call may change them.
bool IsOnRows(const Message& request);
bool IsWrite(const Message& request);
bool IsImport(const Message& request);
// Has a write refused unless its name has this instance, or the one that it asks for already.
void PinUnlessPinned(Message& request, uint64_t instance);

absl::Status ReplyTooLarge();

// Further replies, which have some of a call's rows.
struct Detour {
  Legs legs;
  // Of every row. The parts of `legs` follow those of the shards.
  std::vector<Place> places;
};

class SplitCall {
 public:
  // The columns must be packed, and such that the shards refuse either every part or none.
  // `request` must outlive the result.
  static absl::StatusOr<SplitCall> Make(const Call& call, const Message& request,
                                        const Message& response);

  // The request's first column, and its second if it has one.
  const std::vector<Packed>& columns() const { return columns_; }
  const Routing& routing() const { return routing_; }
  Legs& legs() { return legs_; }

  // A shard's error, with the row as the caller counts it.
  absl::Status InCallersRows(uint32_t shard, const absl::Status& status) const;
  // Puts the legs' replies together.
  absl::Status Merge(const Call& call, Message& response, const Detour& detour = {}) const;

 private:
  SplitCall(const Method& method, std::vector<Packed> columns, Routing routing)
      : method_(&method), columns_(std::move(columns)), routing_(std::move(routing)) {}

  // Of a single row, which needs no moving.
  bool IsOneRead() const { return legs_.size() == 1 && routing_.owners().size() == 1; }

  const Method* method_;
  std::vector<Packed> columns_;
  Routing routing_;
  Legs legs_;
};

}  // namespace gpudict::client::shards
