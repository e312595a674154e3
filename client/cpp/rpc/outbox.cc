#include "client/cpp/rpc/outbox.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "client/cpp/error.h"
#include "client/cpp/transport.h"

namespace gpudict::client {
namespace {

// A message ends with the operation that reaches either, well within the server's limits.
constexpr int kOperationsInMessage = 128;
constexpr uint64_t kMessageBytes = 512 << 10;
// Of requests and replies together.
constexpr uint64_t kJoinedBytes = 1 << 20;
// The server refuses longer ones, and a lane should hold little.
constexpr size_t kLongestName = 255;

}  // namespace

void Outbox::Add(CallPtr call) {
  const StreamCall& added = *call;
  calls_.emplace(added.id, std::move(call));
  const v1::Column* column = JoinableColumn(added);
  std::string name = column == nullptr ? "" : NameIn(added.request);
  if (column == nullptr || name.size() > kLongestName) return due_.push_back({{Member{added.id}}});

  const Likeness likeness(&added.method, std::move(name), column->element(), column->dimension());
  Lane& lane = *lanes_.try_emplace(likeness).first;
  Reads& reads = lane.second;
  const uint64_t bytes = column->data().size() + column->offsets().size() +
                         std::max(added.reply_bytes, column->rows() * reads.reply_bytes_per_row);
  if (reads.waiting.empty()) {
    with_waiters_.push_back(&lane);
  } else if (reads.waiting_bytes + bytes > kJoinedBytes) {
    Release(lane);
  }
  reads.waiting.push_back({added.id, column->rows()});
  reads.waiting_bytes += bytes;
}

Outbox::CallPtr Outbox::Take(uint64_t id) {
  const auto found = calls_.extract(id);
  return found ? std::move(found.mapped()) : nullptr;
}

std::vector<Outbox::CallPtr> Outbox::TakeAll() {
  Outbox all = std::exchange(*this, {});
  return all.calls_ | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

void Outbox::ReleaseWaiters() {
  for (Lane* lane : std::exchange(with_waiters_, {})) Release(*lane);
}

void Outbox::Fill(v1::StreamRequest& message) {
  // Calls that turn out to have ended may have held others back.
  while (message.operations().empty()) {
    std::erase_if(with_waiters_, [this](Lane* lane) {
      const Reads& reads = lane->second;
      const bool is_due = reads.waiting.size() + 1 >= reads.under_way;
      if (is_due) Release(*lane);
      return is_due;
    });
    if (due_.empty()) return;
    for (uint64_t bytes = 0; !due_.empty() && bytes < kMessageBytes &&
                             message.operations_size() < kOperationsInMessage;) {
      Operation operation = std::move(due_.front());
      due_.pop_front();
      bytes += Write(std::move(operation), message);
    }
  }
}

Passengers Outbox::Land(const v1::StreamResult& result) {
  const auto found = sent_.extract(result.id());
  if (!found) return {};
  const Operation& operation = found.mapped();
  if (result.has_error() && operation.members.size() > 1 &&
      ReasonOf(FromWire(result.error())) != ErrorReason::kOverloaded) {
    for (const Member& member : operation.members) due_.push_back({{member}, operation.lane});
    return {};
  }
  Passengers landed;
  uint64_t rows = 0;
  for (const Member& member : operation.members) {
    landed.push_back({Take(member.id), member.rows});
    rows += member.rows;
  }
  if (operation.lane != nullptr && !result.has_error()) {
    operation.lane->second.reply_bytes_per_row = result.ByteSizeLong() / rows;
  }
  Settle(operation.lane, operation.members.size());
  return landed;
}

void Outbox::Release(Lane& lane) {
  Reads& reads = lane.second;
  reads.under_way += reads.waiting.size();
  reads.waiting_bytes = 0;
  due_.push_back({std::move(reads.waiting), &lane});
  reads.waiting.clear();
}

uint64_t Outbox::Write(Operation operation, v1::StreamRequest& message) {
  absl::InlinedVector<const StreamCall*, 1> calls;
  Members open;
  for (const Member& member : operation.members) {
    const auto found = calls_.find(member.id);
    if (found == calls_.end()) continue;
    calls.push_back(found->second.get());
    open.push_back(member);
  }
  Settle(operation.lane, operation.members.size() - open.size());
  if (open.empty()) return 0;
  operation.members = std::move(open);

  const StreamCall& first = *calls.front();
  v1::StreamOperation& wire = *message.add_operations();
  wire.set_id(first.id);
  wire.set_unordered(true);
  auto& request = MutableField<Message>(wire, first.method.operation);
  request.CopyFrom(first.request);
  if (calls.size() > 1) JoinReads(calls, request);
  sent_.emplace(first.id, std::move(operation));
  return request.ByteSizeLong();
}

void Outbox::Settle(Lane* lane, size_t reads) {
  if (lane == nullptr) return;
  lane->second.under_way -= reads;
  if (lane->second.under_way == 0 && lane->second.waiting.empty())
    lanes_.erase(lanes_.find(lane->first));
}

}  // namespace gpudict::client
