// The calls on rows.
#include "client/cpp/dictionary.h"

#include <utility>

#include "client/cpp/dictionary_state.h"
#include "client/cpp/error.h"
#include "client/cpp/input.h"
#include "client/cpp/pipeline.h"
#include "client/cpp/retry.h"
#include "client/cpp/wire.h"
#include "common/status_macros.h"

namespace gpudict::client {
namespace {

static_assert(static_cast<int>(Reduction::kMax) == v1::REDUCTION_MAX);

const Type& CodeType() {
  static const Type type{Element::kInt64};
  return type;
}

uint64_t ExpectedRowBytes(const Type& type) {
  constexpr uint64_t kUsualString = 32;
  return IsVariableWidth(type.element) ? kUsualString
                                       : Column({type.element, type.dimension}).row_width();
}

ColumnBuilder BuilderFor(const Type& type, uint64_t rows) {
  ColumnBuilder builder(type.element, type.dimension);
  builder.Reserve(rows);
  return builder;
}

absl::Status Unsupported(std::string_view message) {
  return MakeError(absl::StatusCode::kFailedPrecondition, ErrorReason::kUnsupportedOperation,
                   message);
}

constexpr auto kNoExtra = [](auto&) {};
constexpr auto kTakeNothing = [](const auto&, uint64_t) { return absl::OkStatus(); };

// Fills a request that has a name and `keys`, or Decode's `codes`.
auto NameAndKeys(const std::string& name) {
  return [&name](const Entries& piece, Loan& loan, auto& request) {
    request.set_name(name);
    if constexpr (requires { request.keys(); }) {
      *request.mutable_keys() = ToWire(piece.keys, loan);
    } else {
      *request.mutable_codes() = ToWire(piece.keys, loan);
    }
  };
}

}  // namespace

template <typename Request, typename Response, typename Begin, typename Take>
absl::Status Dictionary::Read(const Column& input, const Type& type, uint64_t reply_bytes_per_row,
                              Begin begin, Take take) const {
  Job job{.reply_bytes_per_row = reply_bytes_per_row};
  GPUDICT_ASSIGN_OR_RETURN(job.input.keys, PrepareKeys(input, type));
  Backoff backoff(state_->transport->options().retry_for);
  for (bool first_try = true;; first_try = false) {
    const uint64_t expected = state_->readable;
    bool other_instance = false;
    begin();
    absl::Status status = RunJob<Request, Response>(
        *state_->transport, job, NameAndKeys(name()), [&](const Response& response, uint64_t rows) {
          other_instance = response.instance() != expected;
          return other_instance ? state_->Replaced() : take(response, rows);
        });
    // The input has this handle's type, so a mismatch is a sign of a replacement too.
    if (!other_instance && ReasonOf(status) != ErrorReason::kTypeMismatch) return status;
    GPUDICT_ASSIGN_OR_RETURN(const Info now, GetInfo());
    if (!other_instance && now.instance == expected) return status;
    state_->readable = now.instance;
    if (!first_try) GPUDICT_RETURN_IF_ERROR(backoff.Pause(state_->Replaced()));
  }
}

template <typename Request, typename Response, typename Extra, typename Take>
absl::StatusOr<uint64_t> Dictionary::Store(const Column& keys, const Column& values,
                                           uint64_t reply_bytes_per_row, Extra extra,
                                           Take take) const {
  if (spec().encoder) return Unsupported("an encoder assigns its own codes; use Encode or Import");
  Job job{.reply_bytes_per_row = reply_bytes_per_row, .instance = instance()};
  GPUDICT_ASSIGN_OR_RETURN(job.input, PrepareEntries(keys, spec().key, values, spec().value));
  uint64_t inserted = 0;
  GPUDICT_RETURN_IF_ERROR(RunJob<Request, Response>(
      *state_->transport, job,
      [&](const Entries& piece, Loan& loan, Request& request) {
        request.set_name(name());
        SetEntries(piece, loan, request);
        extra(request);
      },
      [&](const Response& response, uint64_t rows) {
        inserted += response.inserted();
        return take(response, rows);
      }));
  return inserted;
}

absl::StatusOr<uint64_t> Dictionary::Insert(const Column& keys, const Column& values) const {
  return Store<v1::InsertRequest, v1::InsertResponse>(keys, values, 0, kNoExtra, kTakeNothing);
}

absl::StatusOr<uint64_t> Dictionary::Upsert(const Column& keys, const Column& values) const {
  return Store<v1::UpsertRequest, v1::UpsertResponse>(keys, values, 0, kNoExtra, kTakeNothing);
}

absl::StatusOr<uint64_t> Dictionary::Accumulate(const Column& keys, const Column& values,
                                                Reduction reduction) const {
  if (!spec().value) return Unsupported("a set has no values to accumulate; use a map of numbers");
  const auto extra = [&](v1::AccumulateRequest& request) {
    request.set_reduction(static_cast<v1::Reduction>(reduction));
  };
  return Store<v1::AccumulateRequest, v1::AccumulateResponse>(keys, values, 0, extra, kTakeNothing);
}

absl::StatusOr<Inserted> Dictionary::InsertAndFind(const Column& keys, const Column& values) const {
  if (!spec().value) return Unsupported("a set has no values to return; use Insert");
  ColumnBuilder stored = BuilderFor(*spec().value, keys.rows());
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t inserted,
                           Store<v1::InsertRequest, v1::InsertResponse>(
                               keys, values, ExpectedRowBytes(*spec().value),
                               [](v1::InsertRequest& request) { request.set_return_values(true); },
                               [&](const v1::InsertResponse& response, uint64_t rows) {
                                 return AppendFromWire(response.values(), rows, stored);
                               }));
  return Inserted{std::move(stored).Finish(), inserted};
}

absl::StatusOr<uint64_t> Dictionary::Erase(const Column& keys) const {
  Job job{.instance = instance()};
  GPUDICT_ASSIGN_OR_RETURN(job.input.keys, PrepareKeys(keys, spec().key));
  uint64_t erased = 0;
  GPUDICT_RETURN_IF_ERROR(
      RunJob<v1::EraseRequest, v1::EraseResponse>(*state_->transport, job, NameAndKeys(name()),
                                                  [&](const v1::EraseResponse& response, uint64_t) {
                                                    erased += response.erased();
                                                    return absl::OkStatus();
                                                  }));
  return erased;
}

absl::StatusOr<Column> Dictionary::Find(const Column& keys) const {
  if (!spec().value) return Unsupported("a set has no values to find; use Contains");
  std::optional<ColumnBuilder> values;
  GPUDICT_RETURN_IF_ERROR(Read<v1::FindRequest, v1::FindResponse>(
      keys, spec().key, ExpectedRowBytes(*spec().value),
      [&] { values = BuilderFor(*spec().value, keys.rows()); },
      [&](const v1::FindResponse& response, uint64_t rows) {
        return AppendFromWire(response.values(), rows, *values);
      }));
  return std::move(*values).Finish();
}

absl::StatusOr<std::vector<bool>> Dictionary::Contains(const Column& keys) const {
  std::vector<bool> found;
  found.reserve(keys.rows());
  GPUDICT_RETURN_IF_ERROR(Read<v1::ContainsRequest, v1::ContainsResponse>(
      keys, spec().key, 0, [&] { found.clear(); },
      [&](const v1::ContainsResponse& response, uint64_t rows) {
        if (response.bitmap().size() < (rows + 7) / 8)
          return MalformedReply("a bitmap is cut short");
        const auto* bits = reinterpret_cast<const uint8_t*>(response.bitmap().data());
        for (uint64_t row = 0; row < rows; ++row) found.push_back(BitAt(bits, row));
        return absl::OkStatus();
      }));
  return found;
}

absl::StatusOr<Encoded> Dictionary::Encode(const Column& keys) const {
  Job job{.reply_bytes_per_row = ExpectedRowBytes(CodeType()), .instance = instance()};
  GPUDICT_ASSIGN_OR_RETURN(job.input.keys, PrepareKeys(keys, spec().key));
  ColumnBuilder codes = BuilderFor(CodeType(), keys.rows());
  uint64_t inserted = 0;
  GPUDICT_RETURN_IF_ERROR(RunJob<v1::EncodeRequest, v1::EncodeResponse>(
      *state_->transport, job, NameAndKeys(name()),
      [&](const v1::EncodeResponse& response, uint64_t rows) {
        inserted += response.inserted();
        return AppendFromWire(response.codes(), rows, codes);
      }));
  return Encoded{std::move(codes).Finish(), inserted};
}

absl::StatusOr<Column> Dictionary::Decode(const Column& codes) const {
  std::optional<ColumnBuilder> keys;
  GPUDICT_RETURN_IF_ERROR(Read<v1::DecodeRequest, v1::DecodeResponse>(
      codes, CodeType(), ExpectedRowBytes(spec().key),
      [&] { keys = BuilderFor(spec().key, codes.rows()); },
      [&](const v1::DecodeResponse& response, uint64_t rows) {
        return AppendFromWire(response.keys(), rows, *keys);
      }));
  return std::move(*keys).Finish();
}

absl::Status Dictionary::Import(const Column& keys, const Column& codes) const {
  Job job{.instance = instance()};
  GPUDICT_ASSIGN_OR_RETURN(job.input, PrepareEntries(keys, spec().key, codes, CodeType()));
  return RunJob<v1::ImportRequest, v1::ImportResponse>(
      *state_->transport, job,
      [&](const Entries& piece, Loan& loan, v1::ImportRequest& request) {
        NameAndKeys(name())(piece, loan, request);
        *request.mutable_codes() = ToWire(piece.values, loan);
      },
      kTakeNothing);
}

}  // namespace gpudict::client
