// A dictionary's entries at one point in time, as a stream of pieces.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "client/cpp/column.h"
#include "client/cpp/spec.h"

namespace gpudict::client {

enum class SortBy { kNone, kKey, kValue };

struct ExportOptions {
  SortBy sort_by = SortBy::kNone;
  bool descending = false;
  // One row each, if given: keeps from_key <= key < to_key.
  Column from_key;
  Column to_key;
  std::optional<uint64_t> limit;
};

struct Entries {
  Column keys;
  // Does not exist for a set.
  Column values;
};

// For one thread at a time. Destroying it before the end cancels the export.
class ExportStream {
 public:
  ExportStream(ExportStream&&) noexcept;
  ExportStream& operator=(ExportStream&&) noexcept;
  ~ExportStream();

  // The dictionary at the exported point in time.
  const Info& info() const;
  // The entries in the whole stream.
  uint64_t rows() const;

  // The next piece, or nullopt once all have arrived.
  absl::StatusOr<std::optional<Entries>> Next();
  // All remaining pieces as one.
  absl::StatusOr<Entries> ReadAll();

 private:
  friend class Dictionary;
  struct State;
  explicit ExportStream(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace gpudict::client
