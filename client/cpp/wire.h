// Between this library's structs and the API's messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/column.h"
#include "client/cpp/column_builder.h"
#include "client/cpp/export.h"
#include "client/cpp/loan.h"
#include "client/cpp/spec.h"
#include "gpudict/v1/service.pb.h"

namespace gpudict::client {

v1::DictionarySpec ToWire(const Spec& spec);
// Only what outlasts the server: the name, the spec and the size.
v1::DictionaryInfo ToWire(const Info& info);
Info FromWire(const v1::DictionaryInfo& info);

// The packed form, which must be destroyed before `loan`.
v1::Column ToWire(const Column& column, Loan& loan);

// Puts `entries` in the fields `keys` and, if there are any, `values`.
template <typename Message>
void SetEntries(const Entries& entries, Loan& loan, Message& message) {
  *message.mutable_keys() = ToWire(entries.keys, loan);
  if (entries.values.exists()) *message.mutable_values() = ToWire(entries.values, loan);
}

// Bytes a row; 0 for strings and binaries.
size_t WidthIn(const v1::Column& wire);
// Whether a packed column's buffers have the sizes that its rows call for.
bool HasWholeBuffers(const v1::Column& wire);

// Appends a packed column, having checked that it is whole, of the builder's type and `rows` long.
absl::Status AppendFromWire(const v1::Column& column, uint64_t rows, ColumnBuilder& builder);

// For a reply that breaks the API's rules.
absl::Status MalformedReply(std::string_view what);

// Gathers the fields `keys` and `values` of messages.
class EntriesBuilder {
 public:
  EntriesBuilder(const Type& key, const std::optional<Type>& value)
      : keys_(key.element, key.dimension),
        values_(value ? value->element : Element::kNone, value ? value->dimension : 0) {}

  template <typename Message>
  absl::Status Append(const Message& message) {
    const uint64_t rows = message.keys().rows();
    absl::Status keys = AppendFromWire(message.keys(), rows, keys_);
    if (!keys.ok() || values_.element() == Element::kNone) return keys;
    return AppendFromWire(message.values(), rows, values_);
  }

  void Reserve(uint64_t rows) {
    keys_.Reserve(rows);
    values_.Reserve(rows);
  }
  uint64_t rows() const { return keys_.rows(); }
  Entries Finish() && { return {std::move(keys_).Finish(), std::move(values_).Finish()}; }

 private:
  ColumnBuilder keys_;
  ColumnBuilder values_;
};

}  // namespace gpudict::client
