#include "client/cpp/rpc/joined_read.h"

#include <algorithm>
#include <string>
#include <vector>

#include "client/cpp/transport.h"
#include "client/cpp/wire.h"
#include "common/copy_bytes.h"

namespace gpudict::client {
namespace {

std::string SliceBits(const std::string& bits, uint64_t first, uint64_t count) {
  Bitmap slice;
  slice.Append(BitsOf(bits), first, count);
  return slice.bytes();
}

// Appends the ends of some strings, moved to follow those in `offsets`. Gives the first's start.
int64_t AppendOffsets(const v1::Column& wire, uint64_t first, uint64_t rows,
                      std::vector<int64_t>& offsets) {
  const int64_t end = offsets.back();
  offsets.resize(offsets.size() + rows);
  const std::span added = std::span(offsets).last(rows + 1);
  CopyBytes(wire.offsets().Subcord(first * sizeof(int64_t), added.size_bytes()), added.data());
  const int64_t start = added.front();
  // A faulty server's are found out later, and must not overflow meanwhile.
  for (int64_t& offset : added) offset = static_cast<int64_t>(uint64_t{} + offset - start + end);
  return start;
}

void SetOffsets(std::span<const int64_t> offsets, v1::Column& wire) {
  wire.set_offsets({reinterpret_cast<const char*>(offsets.data()), offsets.size_bytes()});
}

void SliceWire(const v1::Column& all, uint64_t first, uint64_t rows, v1::Column& slice) {
  slice.set_element(all.element());
  slice.set_dimension(all.dimension());
  slice.set_rows(rows);
  if (const size_t width = WidthIn(all); width != 0) {
    slice.set_data(all.data().Subcord(first * width, rows * width));
  } else {
    std::vector<int64_t> offsets = {0};
    const int64_t start = AppendOffsets(all, first, rows, offsets);
    slice.set_data(all.data().Subcord(start, offsets.back()));
    SetOffsets(offsets, slice);
  }
  // A column without nulls has no validity, whatever it travelled with.
  const Column nulls({.rows = rows, .validity = BitsOf(all.validity()), .validity_offset = first});
  if (nulls.CountNulls() != 0) slice.set_validity(SliceBits(all.validity(), first, rows));
}

absl::Status ShareOut(const Method& method, const Message& reply, const Passengers& passengers) {
  uint64_t rows = 0;
  for (const Passenger& passenger : passengers) rows += passenger.rows;
  const auto* contains = google::protobuf::DynamicCastMessage<v1::ContainsResponse>(&reply);
  const Method::Field field = contains == nullptr ? method.response_columns.front() : nullptr;
  const v1::Column* column = contains == nullptr ? &FieldIn<v1::Column>(reply, field) : nullptr;
  if (contains != nullptr ? 8 * contains->bitmap().size() < rows
                          : column->rows() != rows || !HasWholeBuffers(*column)) {
    return MalformedReply("a result does not have the rows of its operation");
  }

  const google::protobuf::Reflection& reflection = *reply.GetReflection();
  const uint64_t instance = reflection.GetUInt64(reply, method.instance);
  uint64_t next = 0;
  for (const Passenger& passenger : passengers) {
    const uint64_t first = std::exchange(next, next + passenger.rows);
    if (passenger.call == nullptr) continue;
    Message& response = passenger.call->response;
    response.Clear();
    reflection.SetUInt64(&response, method.instance, instance);
    if (contains != nullptr) {
      static_cast<v1::ContainsResponse&>(response).set_bitmap(
          SliceBits(contains->bitmap(), first, passenger.rows));
    } else {
      SliceWire(*column, first, passenger.rows, MutableField<v1::Column>(response, field));
    }
  }
  return absl::OkStatus();
}

absl::Status Answer(v1::StreamResult& result, const Passengers& passengers) {
  if (result.has_error()) return FromWire(result.error());
  const auto waiting = std::ranges::find_if(
      passengers, [](const Passenger& passenger) { return passenger.call != nullptr; });
  if (waiting == passengers.end()) return absl::OkStatus();
  const StreamCall& call = *waiting->call;
  if (!result.GetReflection()->HasField(result, call.method.result)) {
    return MalformedReply("a result does not go with its operation");
  }
  auto& reply = MutableField<Message>(result, call.method.result);
  if (passengers.size() > 1) return ShareOut(call.method, reply, passengers);
  reply.GetReflection()->Swap(&call.response, &reply);
  return absl::OkStatus();
}

}  // namespace

const v1::Column* JoinableColumn(const StreamCall& call) {
  const Method& method = call.method;
  const bool has_space = method.reply_space != nullptr &&
                         call.request.GetReflection()->HasField(call.request, method.reply_space);
  if (method.writer != nullptr || has_space) return nullptr;
  const auto& column = FieldIn<v1::Column>(call.request, method.request_columns.front());
  const bool is_shared = column.has_shared_data() || column.has_shared_offsets();
  return !is_shared && column.rows() != 0 && HasWholeBuffers(column) ? &column : nullptr;
}

void JoinReads(std::span<const StreamCall* const> calls, Message& joined) {
  const Method::Field field = calls.front()->method.request_columns.front();
  auto& all = MutableField<v1::Column>(joined, field);
  const bool has_strings = WidthIn(all) == 0;
  absl::Cord data;
  std::vector<int64_t> offsets = {0};
  Bitmap validity;
  uint64_t rows = 0;
  for (const StreamCall* call : calls) {
    const auto& wire = FieldIn<v1::Column>(call->request, field);
    data.Append(wire.data());
    if (has_strings) AppendOffsets(wire, 0, wire.rows(), offsets);
    if (!wire.validity().empty()) {
      validity.Append(nullptr, 0, rows - validity.size());
      validity.Append(BitsOf(wire.validity()), 0, wire.rows());
    }
    rows += wire.rows();
  }
  if (validity.size() != 0) validity.Append(nullptr, 0, rows - validity.size());
  all.set_rows(rows);
  all.set_data(data);
  if (has_strings) SetOffsets(offsets, all);
  all.set_validity(validity.bytes());
}

void Deliver(v1::StreamResult& result, const Passengers& passengers) {
  const absl::Status status = Answer(result, passengers);
  for (const Passenger& passenger : passengers) {
    if (passenger.call != nullptr) passenger.call->Finish(status);
  }
}

}  // namespace gpudict::client
