#include "server/engine/row_batch.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/journal/record.pb.h"
#include "server/wire/packed.h"

namespace gpudict::server {
namespace {

using SharedColumn = std::shared_ptr<const Column>;
using Calls = std::span<Call* const>;

// The rows of some calls, one after another.
class Launch {
 public:
  Launch(Database& database, const Meter& meter, Entry& entry, Operation operation, Calls calls)
      : database_(database), meter_(meter), entry_(entry), operation_(operation), calls_(calls) {}

  absl::Status Run() {
    uint64_t own_bytes = 0;
    for (const Call* call : calls_) own_bytes += call->held_bytes();
    GPUDICT_RETURN_IF_ERROR(meter_.AdmitReply(own_bytes));
    GPUDICT_ASSIGN_OR_RETURN(keys_, Join(&Call::keys));
    if (IsWrite(operation_)) {
      GPUDICT_ASSIGN_OR_RETURN(values_, Join(&Call::values));
    }
    const bool logged = IsWrite(operation_) && entry_.is_durable();
    const bool only_finds = operation_ == Operation::kEncode && entry_.encoder->state().frozen;
    if (logged && !only_finds) {
      GPUDICT_RETURN_IF_ERROR(Reserve(Slice::All(keys_).bytes() + Slice::All(values_).bytes()));
    }
    const bool logs_outcome = logged && AccumulatesFloats();
    OperationOptions options{
        .results = {.flag_rows = calls_.size() > 1},
        .return_values = logs_outcome || (IsWrite(operation_) && calls_.front()->return_values),
        .return_new_keys = logged};
    for (const Call* call : calls_) {
      options.results.max_bytes = std::min(options.results.max_bytes, call->max_result_bytes());
    }
    GPUDICT_ASSIGN_OR_RETURN(Outcome outcome,
                             server::Run(entry_, operation_, *keys_, values_.get(), options));

    entry_.calls += calls_.size();
    ++entry_.launches;
    const SharedColumn result = outcome.result ? meter_.Hold(*std::move(outcome.result)) : nullptr;
    if (IsWrite(operation_)) ShareOutCount(outcome.changes);
    if (logs_outcome) {
      operation_ = Operation::kUpsert;
      values_ = result;
    } else {
      ShareOutResult(result);
    }
    if (outcome.new_keys) keys_ = meter_.Hold(*std::move(outcome.new_keys));
    if (logged) Log(outcome.changes.count);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<SharedColumn> Join(Input Call::* input) const {
    const SharedColumn& first = (calls_.front()->*input).column();
    if (calls_.size() == 1 || !first) return first;
    std::vector<ColumnView> columns;
    columns.reserve(calls_.size());
    for (const Call* call : calls_) columns.push_back((call->*input).column()->view());
    GPUDICT_ASSIGN_OR_RETURN(Column joined, Concatenate(database_.device, columns, Space::kHost));
    return meter_.Hold(std::move(joined));
  }

  absl::Status Reserve(uint64_t bytes) const {
    return database_.Reserve(bytes, calls_.size(), storage::Store::Urgency::kNormal);
  }

  bool AccumulatesFloats() const {
    return operation_ >= Operation::kSum && operation_ <= Operation::kMax &&
           values_->type.is_float();
  }

  void ShareOutCount(const Changes& changes) const {
    const uint8_t* flags = changes.rows.as<uint8_t>();
    for (Call* call : calls_) {
      const uint64_t rows = call->keys.column()->rows;
      call->count = flags == nullptr ? changes.count : std::count(flags, flags + rows, 1);
      if (flags != nullptr) flags += rows;
    }
  }

  void ShareOutResult(const SharedColumn& result) const {
    uint64_t first = 0;
    for (Call* call : calls_) {
      call->result = {result, first, call->keys.column()->rows};
      first += call->result.rows;
    }
  }

  void Log(uint64_t changed_keys) const {
    const bool only_adds_or_removes = operation_ == Operation::kInsert ||
                                      operation_ == Operation::kErase ||
                                      operation_ == Operation::kEncode;
    const bool changed = only_adds_or_removes ? changed_keys != 0 : keys_->rows != 0;
    // A call that changed nothing can be forgotten, and run again if it is repeated. But after a
    // restart its writer's next call would wait for it, unless that one is sure to acknowledge it.
    const auto needs_receipt = [](const Call* call) {
      const Ticket& ticket = call->ticket;
      return !ticket.id.empty() &&
             (ticket.acknowledged == 0 || ticket.acknowledged + 1 < ticket.sequence);
    };
    if (!changed && (std::ranges::none_of(calls_, needs_receipt) || !Reserve(0).ok())) return;

    journal::Record record;
    if (changed) {
      record.set_instance(entry_.instance);
      journal::Rows& rows = *record.mutable_rows();
      rows.set_operation(static_cast<journal::Rows::Operation>(operation_));
      WritePacked(Slice::All(keys_), *rows.mutable_keys());
      if (values_) WritePacked(Slice::All(values_), *rows.mutable_values());
    }
    for (const Call* call : calls_) call->AddReceipt(record);
    const uint64_t position = database_.Append(record);
    if (changed) entry_.position = position;
    for (Call* call : calls_) call->Reveals(position);
  }

  Database& database_;
  const Meter& meter_;
  Entry& entry_;
  Operation operation_;
  Calls calls_;
  SharedColumn keys_;
  SharedColumn values_;
};

absl::StatusOr<Entry*> Prepare(Database& database, const Meter& meter, Call& call) {
  GPUDICT_ASSIGN_OR_RETURN(Entry * entry, call.Open(database));
  GPUDICT_ASSIGN_OR_RETURN(const Signature signature,
                           SignatureOf(*entry, *call.operation, call.return_values));
  if (call.operation == Operation::kImport && entry->refuses_import) {
    return Error(
        reason::kUnsupportedOperation,
        absl::StrCat("'", call.name, "' has been used already; import into a new encoder"));
  }
  GPUDICT_RETURN_IF_ERROR(call.keys.Resolve(database.device, meter, signature.keys));
  if (signature.values || !call.values.is_blank()) {
    GPUDICT_RETURN_IF_ERROR(call.values.Resolve(database.device, meter, signature.values));
  }
  GPUDICT_RETURN_IF_ERROR(CheckColumns(signature, *call.keys.column(), call.values.column().get()));
  return entry;
}

}  // namespace

void RunRowBatch(Database& database, const Meter& meter, Calls calls) {
  std::vector<Call*> ready;
  Entry* entry = nullptr;
  for (Call* call : calls) {
    if (call->is_repeat && call->operation != Operation::kEncode && !call->return_values) continue;
    const absl::StatusOr<Entry*> prepared = Prepare(database, meter, *call);
    call->status = prepared.status();
    if (!prepared.ok()) continue;
    if (call->is_repeat) {
      call->status = Launch(database, meter, **prepared, Operation::kFind, {&call, 1}).Run();
    } else {
      entry = *prepared;
      ready.push_back(call);
    }
  }
  if (ready.empty()) return;
  const Operation operation = *ready.front()->operation;
  if (ready.size() > 1 && Launch(database, meter, *entry, operation, ready).Run().ok()) return;
  for (Call* call : ready) {
    call->status = Launch(database, meter, *entry, operation, {&call, 1}).Run();
  }
}

}  // namespace gpudict::server
