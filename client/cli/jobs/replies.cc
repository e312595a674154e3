#include "client/cli/jobs/replies.h"

#include <algorithm>

#include "client/cli/types/type_name.h"
#include "common/status_macros.h"

namespace gpudict::cli {

using client::Column;
using client::Dictionary;

absl::StatusOr<Column> FindOrContains(const Dictionary& dictionary, const Column& keys) {
  if (dictionary.spec().value) return dictionary.Find(keys);
  GPUDICT_ASSIGN_OR_RETURN(const std::vector<bool> present, dictionary.Contains(keys));
  return Column::Of(std::vector<uint8_t>(present.begin(), present.end()));
}

Type FoundType(const Dictionary& dictionary) {
  return dictionary.spec().value.value_or(Type{Element::kUint8, 0, {.kind = Kind::kBoolean}});
}

uint64_t CountMisses(const Dictionary& dictionary, const Column& keys, const Column& found) {
  const client::Spec& spec = dictionary.spec();
  if (!spec.value) return std::ranges::count(found.numbers<uint8_t>(), 0) - keys.CountNulls();
  const uint64_t null_for_null = spec.encoder && spec.encoder->null_code ? 0 : keys.CountNulls();
  uint64_t misses = found.CountNulls() - null_for_null;
  if (spec.encoder && spec.encoder->unknown_code) {
    const std::span<const int64_t> codes = found.numbers<int64_t>();
    for (uint64_t row = 0; row < codes.size(); ++row) {
      misses += codes[row] == *spec.encoder->unknown_code && !keys.is_null(row);
    }
  }
  return misses;
}

absl::StatusOr<uint64_t> GuessRowBytes(const Dictionary& dictionary, const Type& type) {
  if (!client::IsVariableWidth(type.element)) {
    return client::WidthOf(type.element) * std::max(type.dimension, 1U);
  }
  GPUDICT_ASSIGN_OR_RETURN(const client::Info info, dictionary.GetInfo());
  // The table's own bytes are in this too; by slot, they add little however few the entries.
  return std::max<uint64_t>(info.bytes / std::max<uint64_t>(info.capacity, 1), 1);
}

}  // namespace gpudict::cli
