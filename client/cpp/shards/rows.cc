#include "client/cpp/shards/rows.h"

#include <algorithm>

#include "client/cpp/retry.h"
#include "client/cpp/shards/columns.h"
#include "client/cpp/shards/import.h"
#include "client/cpp/shards/parts.h"
#include "client/cpp/shards/split_call.h"

namespace gpudict::client::shards {
namespace {

// Whether a shard answered for another dictionary than `instance`, or for want of that one.
bool AnyDissents(std::span<const Leg> legs, uint64_t instance) {
  return instance != 0 && std::ranges::any_of(legs, [instance](const Leg& leg) {
           return leg.status.ok() ? InstanceOf(leg) != instance : IsAboutTheDictionary(leg.status);
         });
}

uint64_t AnsweringInstance(std::span<const Leg> legs) {
  const auto answered = std::ranges::find_if(legs, [](const Leg& leg) { return leg.status.ok(); });
  return answered == legs.end() ? 0 : InstanceOf(*answered);
}

// An imported code lies with its key, so every shard is asked for the codes of a Decode that are
// unknown to the shard that would have assigned them.
Task<> FindStrays(Call& call, const v1::DecodeRequest& request, SplitCall& split, Detour& detour) {
  std::vector<const v1::Column*> replies(call.shards());
  bool has_nulls = false;
  for (const Leg& leg : split.legs()) {
    replies[leg.shard] = &leg.reply<v1::DecodeResponse>().keys();
    has_nulls |= !replies[leg.shard]->validity().empty();
  }
  if (!has_nulls) co_return absl::OkStatus();
  detour.places = split.routing().Places();
  std::vector<Place> strays;
  for (uint32_t row = 0; row < detour.places.size(); ++row) {
    const Place place = detour.places[row];
    if (HasRow(*replies[place.part], place.row) || !HasRow(request.codes(), row)) continue;
    strays.push_back({0, row});
  }
  if (strays.empty()) co_return absl::OkStatus();

  GPUDICT_CO_ASSIGN_OR_RETURN(const Column codes, split.columns().front().Flat());
  v1::DecodeRequest again;
  again.set_name(request.name());
  *again.mutable_codes() = Gather({&codes, 1}, strays);
  detour.legs = LegsToAll(call.shards(), again, v1::DecodeResponse());
  for (Leg& leg : detour.legs) leg.reply_bytes = call.options().reply_bytes;
  GPUDICT_CO_RETURN_IF_ERROR(co_await call.Send(detour.legs));
  for (const Leg& leg : detour.legs) {
    const v1::Column& keys = leg.reply<v1::DecodeResponse>().keys();
    for (uint32_t i = 0; i < strays.size(); ++i) {
      if (HasRow(keys, i)) detour.places[strays[i].row] = {call.shards() + leg.shard, i};
    }
  }
  co_return absl::OkStatus();
}

// A write that its caller has not pinned to an instance is pinned here. Otherwise its rows could go
// to two dictionaries, or to one that is not whole. `parts` is then set, as it is for any import.
Task<absl::StatusOr<SplitCall>> PrepareWrite(Call& call, const Message& request,
                                             const Message& response, Parts& parts) {
  const v1::Writer& writer = WriterIn(request);
  if (writer.instance() != 0 && !IsImport(request)) {
    co_return SplitCall::Make(call, request, response);
  }
  GPUDICT_CO_ASSIGN_OR_RETURN(parts, co_await Parts::Whole(call, NameIn(request), writer));
  GPUDICT_CO_ASSIGN_OR_RETURN(SplitCall split, SplitCall::Make(call, request, response));
  for (const Leg& leg : split.legs()) PinUnlessPinned(*leg.request, parts.first().instance());
  if (IsImport(request)) GPUDICT_CO_RETURN_IF_ERROR(co_await PrepareImport(call, parts, split));
  co_return split;
}

}  // namespace

Task<> ReadRows(Call& call, const Message& request, Message& response) {
  const auto* decode = google::protobuf::DynamicCastMessage<v1::DecodeRequest>(&request);
  while (true) {
    GPUDICT_CO_ASSIGN_OR_RETURN(SplitCall split, SplitCall::Make(call, request, response));
    absl::Status status = co_await call.Send(split.legs());
    const uint64_t instance = AnsweringInstance(split.legs());
    bool dissent = AnyDissents(split.legs(), instance);
    Detour detour;
    if (status.ok() && !dissent && decode != nullptr) {
      status = co_await FindStrays(call, *decode, split, detour);
      dissent = AnyDissents(detour.legs, instance);
    }
    if (IsTransient(status)) co_return status;
    // The shards that were not asked may have it.
    dissent |= absl::IsNotFound(status) && split.legs().size() < call.shards();
    if (!dissent) co_return status.ok() ? split.Merge(call, response, detour) : status;
    GPUDICT_CO_RETURN_IF_ERROR(co_await Parts::AwaitAgreement(call, NameIn(request)));
  }
}

Task<> WriteRows(Call& call, const Message& request, Message& response) {
  Parts parts;
  absl::StatusOr<SplitCall> split = co_await PrepareWrite(call, request, response, parts);
  if (!split.ok()) co_return co_await RefuseRows(call, request, response, split.status());
  absl::Status status = co_await call.Send(split->legs());
  if (status.ok() && IsImport(request))
    GPUDICT_CO_RETURN_IF_ERROR(co_await CheckImported(call, parts, *split));
  if (status.ok()) co_return split->Merge(call, response);
  if (!IsRefusal(status)) co_return status;
  for (Leg& leg : split->legs()) leg.status = split->InCallersRows(leg.shard, leg.status);
  co_return call.OutcomeOfChange(split->legs());
}

Task<> RefuseRows(Call& call, const Message& request, Message& response, absl::Status why) {
  GPUDICT_CO_ASSIGN_OR_RETURN(const uint64_t count, co_await Refuse(call, WriterIn(request), why));
  const auto* insert = google::protobuf::DynamicCastMessage<v1::InsertRequest>(&request);
  if (insert != nullptr ? insert->return_values() : !Method::Of(request).response_columns.empty()) {
    co_return why;
  }
  SetCount(request, response, count);
  co_return absl::OkStatus();
}

}  // namespace gpudict::client::shards
