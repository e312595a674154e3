#include "client/cpp/shards/import.h"

#include <algorithm>
#include <cstring>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/error.h"
#include "client/cpp/shards/packed.h"
#include "common/partial_error.h"

namespace gpudict::client::shards {
namespace {

const v1::ImportRequest& ImportOf(const Leg& leg) {
  return static_cast<const v1::ImportRequest&>(*leg.request);
}

void AddReserve(Legs& legs, const Leg& part, int64_t next_code) {
  auto& reserve =
      AddLeg<shard::v1::ReserveCodesRequest, shard::v1::ReserveCodesResponse>(legs, part.shard);
  reserve.set_name(ImportOf(part).name());
  reserve.set_next_code(next_code);
  reserve.mutable_writer()->set_instance(ImportOf(part).writer().instance());
}

// One more than the highest.
absl::StatusOr<int64_t> BoundOf(const Column& codes, int64_t first_code) {
  int64_t bound = 0;
  for (uint64_t row = 0; row < codes.rows(); ++row) {
    int64_t code = 0;
    std::memcpy(&code, codes.bytes(row).data(), sizeof code);
    if (code < first_code || code == INT64_MAX) {
      return InvalidInput(ErrorReason::kInvalidRequest,
                          absl::StrCat("the code is not from this encoder's first, ", first_code,
                                       ", to 2^63 - 2; create it with a first code that suits"),
                          row);
    }
    bound = std::max(bound, code + 1);
  }
  return bound;
}

// `is_stored(row)` tells whether a shard has that row of the column already.
absl::Status CheckNew(const Column& column, std::string_view what,
                      absl::FunctionRef<bool(uint64_t)> is_stored) {
  absl::flat_hash_set<std::string_view> seen;
  seen.reserve(column.rows());
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (seen.insert(IdentityOf(column, row)).second && !is_stored(row)) continue;
    return InvalidInput(ErrorReason::kDuplicateEntry,
                        absl::StrCat("this ", what, " came before; import each one once"), row);
  }
  return absl::OkStatus();
}

}  // namespace

Task<> PrepareImport(Call& call, const Parts& parts, SplitCall& import) {
  if (import.columns().size() != 2) co_return absl::OkStatus();
  GPUDICT_CO_ASSIGN_OR_RETURN(const Column keys, import.columns()[0].Flat());
  GPUDICT_CO_ASSIGN_OR_RETURN(const Column codes, import.columns()[1].Flat());
  v1::DecodeRequest decode;
  decode.set_name(parts.first().name());
  *decode.mutable_codes() = import.columns()[1].wire();

  // A shard that has applied this very call would find its own rows.
  Legs checks;
  for (const Leg& part : import.legs()) {
    if (!parts.applied(part.shard)) AddReserve(checks, part, 0);
  }
  const size_t due = checks.size();
  std::vector<const v1::ContainsResponse*> stored_keys(call.shards());
  std::vector<const v1::DecodeResponse*> stored_codes;
  for (const Leg& part : import.legs()) {
    if (parts.applied(part.shard)) continue;
    auto& contains = AddLeg<v1::ContainsRequest, v1::ContainsResponse>(checks, part.shard);
    contains.set_name(decode.name());
    *contains.mutable_keys() = ImportOf(part).keys();
    stored_keys[part.shard] = &checks.back().reply<v1::ContainsResponse>();
    AddLeg<v1::DecodeRequest, v1::DecodeResponse>(checks, part.shard) = decode;
    stored_codes.push_back(&checks.back().reply<v1::DecodeResponse>());
  }
  if (due == 0) co_return absl::OkStatus();
  const absl::Status asked = co_await call.Send(checks);
  GPUDICT_CO_RETURN_IF_ERROR(call.Outcome(std::span(checks).first(due)));
  GPUDICT_CO_RETURN_IF_ERROR(asked);

  GPUDICT_CO_ASSIGN_OR_RETURN(const int64_t bound,
                              BoundOf(codes, parts.first().spec().encoder().first_code()));
  const std::vector<Place> places = import.routing().Places();
  const auto key_is_stored = [&](uint64_t row) {
    const Place place = places[row];
    const v1::ContainsResponse* reply = stored_keys[place.part];
    return reply != nullptr && IsSet(reply->bitmap(), place.row);
  };
  const auto code_is_stored = [&](uint64_t row) {
    return std::ranges::any_of(stored_codes, [row](const v1::DecodeResponse* reply) {
      return HasRow(reply->keys(), row);
    });
  };
  GPUDICT_CO_RETURN_IF_ERROR(CheckNew(keys, "key", key_is_stored));
  GPUDICT_CO_RETURN_IF_ERROR(CheckNew(codes, "code", code_is_stored));

  Legs reserves;
  for (const Leg& part : import.legs()) {
    if (!parts.applied(part.shard)) AddReserve(reserves, part, bound);
  }
  co_return co_await call.Send(reserves);
}

Task<> CheckImported(Call& call, const Parts& before, const SplitCall& import) {
  if (import.columns().size() != 2) co_return absl::OkStatus();
  const uint64_t instance = before.first().instance();
  GPUDICT_CO_ASSIGN_OR_RETURN(const Parts after, co_await Parts::Trace(call, instance));
  bool was_alone = true;
  for (uint32_t shard = 0; shard < call.shards(); ++shard) {
    was_alone &= !before.applied(shard) &&
                 after.of(shard).size() == before.of(shard).size() + import.routing().rows()[shard];
  }
  if (was_alone || !after.is_whole()) co_return absl::OkStatus();

  v1::DecodeRequest decode;
  decode.set_name(after.first().name());
  *decode.mutable_codes() = import.columns()[1].wire();
  Legs legs = LegsToAll(call.shards(), decode, v1::DecodeResponse());
  const absl::Status asked = co_await call.Send(legs);
  // It has been renamed or dropped since, which the import has no reason to report.
  if (!asked.ok()) co_return IsAboutTheDictionary(asked) ? absl::OkStatus() : asked;
  for (uint64_t row = 0; row < decode.codes().rows(); ++row) {
    const auto has_it = [&](const Leg& leg) {
      return InstanceOf(leg) == instance && HasRow(leg.reply<v1::DecodeResponse>().keys(), row);
    };
    if (std::ranges::count_if(legs, has_it) <= 1) continue;
    co_return MarkPartial(
        InvalidInput(ErrorReason::kDuplicateEntry,
                     "another import brought this code at the same time, and the "
                     "encoder now has it twice; drop it and import each code once",
                     row));
  }
  co_return absl::OkStatus();
}

}  // namespace gpudict::client::shards
