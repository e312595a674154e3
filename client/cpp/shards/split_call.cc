#include "client/cpp/shards/split_call.h"

#include "client/cpp/error.h"
#include "client/cpp/input.h"
#include "client/cpp/shards/columns.h"
#include "client/cpp/wire.h"

namespace gpudict::client::shards {
namespace {

uint64_t NumberIn(const Message& message, Method::Field field) {
  return field == nullptr ? 0 : message.GetReflection()->GetUInt64(message, field);
}

void SetNumber(Message& message, Method::Field field, uint64_t number) {
  if (field != nullptr) message.GetReflection()->SetUInt64(&message, field, number);
}

}  // namespace

const v1::Writer& WriterIn(const Message& request) {
  const Method::Field field = Method::Of(request).writer;
  return field == nullptr ? v1::Writer::default_instance() : FieldIn<v1::Writer>(request, field);
}

void SetCount(const Message& request, Message& response, uint64_t count) {
  SetNumber(response, Method::Of(request).count, count);
}

uint64_t InstanceOf(const Leg& leg) {
  return NumberIn(*leg.response, Method::Of(*leg.request).instance);
}

bool IsOnRows(const Message& request) {
  return Method::Of(request).operation != nullptr || IsImport(request);
}

bool IsImport(const Message& request) {
  return request.GetDescriptor() == v1::ImportRequest::descriptor();
}

bool IsWrite(const Message& request) { return Method::Of(request).writer != nullptr; }

void PinUnlessPinned(Message& request, uint64_t instance) {
  auto& writer = MutableField<v1::Writer>(request, Method::Of(request).writer);
  if (writer.instance() == 0) writer.set_instance(instance);
}

absl::StatusOr<SplitCall> SplitCall::Make(const Call& call, const Message& request,
                                          const Message& response) {
  const Method& method = Method::Of(request);
  std::vector<Packed> columns;
  for (const Method::Field field : method.request_columns) {
    const auto& wire = FieldIn<v1::Column>(request, field);
    if (wire.element() == v1::ELEMENT_TYPE_UNSPECIFIED) break;
    GPUDICT_ASSIGN_OR_RETURN(columns.emplace_back(), Packed::Check(wire));
  }
  if (columns.empty() || columns.back().wire().rows() != columns.front().wire().rows()) {
    return absl::InternalError("a call to be split needs packed columns of one length");
  }
  const uint64_t rows = columns.front().wire().rows();
  const bool has_codes = request.GetDescriptor() == v1::DecodeRequest::descriptor();
  Routing routing(columns.front(), call.shards(), has_codes ? PlaceCodes : PlaceKeys);
  SplitCall split(method, std::move(columns), std::move(routing));

  // Every shard counts a writer's calls, so each gets every write, with rows or without.
  const bool is_write = IsWrite(request);
  for (uint32_t shard = 0; shard < call.shards(); ++shard) {
    const uint64_t share = split.routing_.rows()[shard];
    if (share == 0 && !is_write && (rows != 0 || shard != 0)) continue;
    Leg& leg = AddLeg(split.legs_, shard, request, response);
    if (call.options().reply_bytes != 0 && share != 0) {
      leg.reply_bytes = call.options().reply_bytes * share / rows + 16;
    }
  }
  if (split.IsOneRead()) return split;
  for (size_t i = 0; i < split.columns_.size(); ++i) {
    std::vector<v1::Column> parts = Scatter(split.columns_[i], split.routing_);
    for (const Leg& leg : split.legs_) {
      MutableField<v1::Column>(*leg.request, method.request_columns[i]) =
          std::move(parts[leg.shard]);
    }
  }
  return split;
}

absl::Status SplitCall::InCallersRows(uint32_t shard, const absl::Status& status) const {
  const std::optional<uint64_t> row = RowOf(status);
  if (!row) return status;
  return MakeError(status.code(), ReasonOf(status), MessageWithoutRow(status),
                   routing_.RowAt({shard, static_cast<uint32_t>(*row)}));
}

absl::Status SplitCall::Merge(const Call& call, Message& response, const Detour& detour) const {
  const Message& first = *legs_.front().response;
  uint64_t count = 0;
  for (const Leg& leg : legs_) count += NumberIn(*leg.response, method_->count);
  SetNumber(response, method_->count, count);
  SetNumber(response, method_->instance, NumberIn(first, method_->instance));

  if (auto* contains = google::protobuf::DynamicCastMessage<v1::ContainsResponse>(&response)) {
    std::vector<std::string_view> parts(call.shards());
    for (const Leg& leg : legs_) {
      const std::string& bits = leg.reply<v1::ContainsResponse>().bitmap();
      if (8 * bits.size() < routing_.rows()[leg.shard]) return MalformedReply("a bitmap is short");
      parts[leg.shard] = bits;
    }
    contains->set_bitmap(InterleaveBits(parts, routing_));
  }
  if (method_->response_columns.empty()) return absl::OkStatus();
  const Method::Field field = method_->response_columns.front();
  if (!first.GetReflection()->HasField(first, field)) return absl::OkStatus();

  auto& result = MutableField<v1::Column>(response, field);
  const auto& like = FieldIn<v1::Column>(first, field);
  std::vector<Packed> parts(call.shards() + detour.legs.size());
  uint64_t bytes = 0;
  const auto take = [&](const Leg& leg, size_t part) -> absl::Status {
    const auto& wire = FieldIn<v1::Column>(*leg.response, field);
    const auto& asked = FieldIn<v1::Column>(*leg.request, method_->request_columns.front());
    if (wire.element() != like.element() || wire.dimension() != like.dimension() ||
        wire.rows() != asked.rows()) {
      return MalformedReply("the shards' columns do not fit together");
    }
    // What a detour adds to the result is the bytes of strings, in rows that are counted already.
    const bool is_extra = part >= call.shards();
    if (!is_extra) bytes += wire.offsets().size();
    if (!is_extra || !wire.offsets().empty()) bytes += wire.data().size();
    if (bytes > kMaxColumnBytes) return ReplyTooLarge();
    GPUDICT_ASSIGN_OR_RETURN(parts[part], Packed::Check(wire));
    return absl::OkStatus();
  };
  for (const Leg& leg : legs_) GPUDICT_RETURN_IF_ERROR(take(leg, leg.shard));
  for (const Leg& leg : detour.legs) GPUDICT_RETURN_IF_ERROR(take(leg, call.shards() + leg.shard));
  if (detour.legs.empty()) {
    result = IsOneRead() ? like : Interleave(parts, routing_, call.options().destination);
    return absl::OkStatus();
  }
  std::vector<Column> flat;
  for (const Packed& part : parts) {
    GPUDICT_ASSIGN_OR_RETURN(flat.emplace_back(), part.Flat());
  }
  result = Gather(flat, detour.places);
  return absl::OkStatus();
}

absl::Status ReplyTooLarge() {
  return MakeError(absl::StatusCode::kResourceExhausted, ErrorReason::kReplyTooLarge,
                   "the shards' replies are too large for one message; send fewer rows a call");
}

}  // namespace gpudict::client::shards
