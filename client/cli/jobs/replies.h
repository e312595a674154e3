// What jobs need to know about the server's answers.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "client/cpp/dictionary.h"

namespace gpudict::cli {

// Find, or for a set Contains as a column of bool. It is of FoundType(dictionary).
absl::StatusOr<client::Column> FindOrContains(const client::Dictionary& dictionary,
                                              const client::Column& keys);
client::Type FoundType(const client::Dictionary& dictionary);

// The keys that are not null and that `found` has no value or code of their own for.
uint64_t CountMisses(const client::Dictionary& dictionary, const client::Column& keys,
                     const client::Column& found);

// A guess at the bytes of a row of `type`, which is the dictionary's key or value type.
absl::StatusOr<uint64_t> GuessRowBytes(const client::Dictionary& dictionary,
                                       const client::Type& type);

}  // namespace gpudict::cli
