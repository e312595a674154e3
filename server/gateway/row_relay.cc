#include "server/gateway/row_relay.h"

#include "client/cpp/bitmap.h"
#include "client/cpp/shards/parts.h"
#include "client/cpp/shards/router.h"
#include "client/cpp/shards/rows.h"
#include "client/cpp/shards/split_call.h"
#include "server/catalog/spec.h"
#include "server/wire/packed.h"
#include "server/wire/plain.h"

namespace gpudict::server {

RowRelay::RowRelay(shards::Cluster& cluster, Device& host, const Meter& meter,
                   const Relay::Errand& errand, shards::Call::AdmitReply admit_reply)
    : host_(host),
      meter_(meter),
      errand_(errand),
      method_(client::Method::Of(errand.request)),
      call_(cluster, {.stop = errand.stop}, std::move(admit_reply)),
      is_plain_(!IsPacked(Wire(0))) {}

v1::Column& RowRelay::Wire(size_t column) const {
  return client::MutableField<v1::Column>(errand_.request, method_.request_columns[column]);
}

Role RowRelay::RoleOf(size_t column) const {
  if (method_.request_columns[column]->name() == kCodes.name) return kCodes;
  return column == 0 ? kKeys : kValues;
}

uint64_t RowRelay::MaxResultBytes() const {
  return server::MaxResultBytes(errand_.max_reply_bytes, is_plain_, rows_);
}

shards::Task<> RowRelay::Run() {
  Message& request = errand_.request;
  const absl::Status prepared = co_await Prepare();
  if (!prepared.ok()) {
    co_return co_await shards::RefuseRows(call_, request, errand_.response, prepared);
  }
  // A guess that suits codes and most values.
  if (!method_.response_columns.empty()) call_.ExpectReplyBytes(rows_ * 8 + rows_ / 8);
  GPUDICT_CO_RETURN_IF_ERROR(co_await shards::Route(call_, request, errand_.response));
  co_return ForShards(Finish());
}

shards::Task<> RowRelay::Prepare() {
  // Packed columns say their own type, which every shard checks alike.
  bool needs_spec = is_plain_;
  if (method_.request_columns.size() == 2 && !IsPacked(Wire(1))) {
    needs_spec |= Wire(1).ByteSizeLong() != 0 || RoleOf(1).is_key;
  }
  if (!needs_spec) co_return ForShards(Pack(nullptr));
  GPUDICT_CO_ASSIGN_OR_RETURN(const v1::DictionarySpec spec, co_await FetchSpec());
  co_return ForShards(Pack(&spec));
}

// Nothing is remembered between calls, so nothing can be out of date.
shards::Task<absl::StatusOr<v1::DictionarySpec>> RowRelay::FetchSpec() {
  Message& request = errand_.request;
  if (!shards::IsWrite(request)) {
    v1::InfoRequest question;
    question.set_name(client::NameIn(request));
    v1::InfoResponse answer;
    const absl::Status asked = co_await call_.SendToAny(question, answer);
    if (asked.ok()) co_return answer.info().spec();
    if (!absl::IsNotFound(asked)) co_return asked;
  }
  GPUDICT_CO_ASSIGN_OR_RETURN(
      const shards::Parts parts,
      co_await shards::Parts::Whole(call_, client::NameIn(request), shards::WriterIn(request)));
  if (shards::IsWrite(request)) shards::PinUnlessPinned(request, parts.first().instance());
  co_return parts.first().spec();
}

absl::Status RowRelay::Pack(const v1::DictionarySpec* spec) {
  MapOptions types;
  if (spec != nullptr) {
    GPUDICT_ASSIGN_OR_RETURN(types, OptionsOf(*spec));
  }
  std::array<std::shared_ptr<const Column>, 2> columns;
  std::array<bool, 2> is_read{};
  for (size_t i = 0; i < method_.request_columns.size(); ++i) {
    const Role role = RoleOf(i);
    std::optional<Type> type = i == 0 ? types.key_type : types.value_type;
    if (role.name == kCodes.name) type = kInt64Type;
    if (IsPacked(Wire(i)) && Wire(i).validity().empty()) {
      GPUDICT_ASSIGN_OR_RETURN(const Type own, CheckPacked(Wire(i), role));
      if (!own.is_variable()) {
        // It goes on as it came, and only its length is looked at.
        columns[i] = std::make_shared<Column>(own, Wire(i).rows());
        continue;
      }
    }
    is_read[i] = true;
    Input input(role);
    GPUDICT_RETURN_IF_ERROR(input.Read(host_, meter_, Wire(i), {}));
    if (input.is_blank() && !type) continue;
    if (input.is_plain()) GPUDICT_RETURN_IF_ERROR(input.Resolve(host_, meter_, type));
    columns[i] = input.column();
  }
  const auto& [keys, values] = columns;
  rows_ = keys->rows;
  GPUDICT_RETURN_IF_ERROR(CheckSameLength(*keys, values.get()));
  const bool stores_rows = method_.request_columns.size() == 2;
  if (stores_rows) GPUDICT_RETURN_IF_ERROR(CheckNoNulls(*keys, kKeys));
  if (values) GPUDICT_RETURN_IF_ERROR(CheckNoNulls(*values, RoleOf(1)));
  if (errand_.method == MethodOf<v1::EncodeRequest>() &&
      rows_ * sizeof(int64_t) > MaxResultBytes()) {
    return FromShards(shards::ReplyTooLarge());
  }
  // Codes are looked for on every shard, which takes places and copies.
  const bool has_codes = RoleOf(method_.request_columns.size() - 1).name == kCodes.name;
  charge_ = meter_.Charge(rows_ * (has_codes ? 4 * sizeof(client::Place) : sizeof(shards::Owner)));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!is_read[i] || !columns[i]) continue;
    Wire(i).Clear();
    WritePacked(Slice::All(columns[i]), Wire(i));
  }
  return absl::OkStatus();
}

absl::Status RowRelay::Finish() {
  Message& response = errand_.response;
  auto* contains = google::protobuf::DynamicCastMessage<v1::ContainsResponse>(&response);
  if (contains != nullptr && is_plain_) {
    const uint8_t* bits = client::BitsOf(contains->bitmap());
    for (uint64_t row = 0; row < rows_; ++row) contains->add_found(client::BitAt(bits, row));
    contains->clear_bitmap();
  }
  for (v1::Column* result : client::ColumnsOf(response, method_.response_columns)) {
    if (result->data().size() + result->offsets().size() > MaxResultBytes()) {
      return FromShards(shards::ReplyTooLarge());
    }
    if (!is_plain_) continue;
    GPUDICT_ASSIGN_OR_RETURN(Column column, ReadPacked(host_, *result, kValues));
    result->Clear();
    WritePlain(Slice::All(std::make_shared<Column>(std::move(column))), *result);
  }
  return absl::OkStatus();
}

}  // namespace gpudict::server
