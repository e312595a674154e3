// Reading and writing the buffers of a packed column.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cpp/column.h"
#include "client/cpp/shards/scratch.h"
#include "gpudict/v1/column.pb.h"

namespace gpudict::client::shards {

// False past the end.
inline bool IsSet(const std::string& bits, uint64_t index) {
  return index / 8 < bits.size() && BitAt(BitsOf(bits), index);
}
// Whether a row is not null.
inline bool HasRow(const v1::Column& wire, uint64_t row) {
  return wire.validity().empty() || IsSet(wire.validity(), row);
}

// Checks that the buffers fit together, and shares them where it can.
absl::StatusOr<Column> Unpack(const v1::Column& wire);

// A column whose buffers fit together. Rows of a fixed width stay in the pieces that they came in.
class Packed {
 public:
  // No rows.
  Packed() = default;
  // `wire` must outlive the result.
  static absl::StatusOr<Packed> Check(const v1::Column& wire);

  const v1::Column& wire() const { return *wire_; }
  // Exists unless the width is fixed.
  const Column& strings() const { return strings_; }
  // In one piece, for reading in any order.
  absl::StatusOr<Column> Flat() const { return strings_.exists() ? strings_ : Unpack(*wire_); }

  // Visits the rows in order, a few at a time, which last only for the visit and show no nulls.
  void InRuns(uint64_t first, uint64_t rows,
              absl::FunctionRef<void(const Column& run, uint64_t first)> visit) const;

 private:
  const v1::Column* wire_ = &v1::Column::default_instance();
  Column strings_;
};

// As many rows as stay in the nearest cache while they are worked on.
inline uint64_t RowsInRun(size_t width) { return std::max<uint64_t>((8 << 10) / width, 1); }

// Reads through a Cord, which must outlive it.
class CordReader {
 public:
  CordReader(const absl::Cord& cord, uint64_t first);

  // The next bytes, which kOverrun more follow. They are copied only if they lie in several
  // pieces, and last until the next call.
  const char* Next(uint64_t size);

 private:
  absl::Cord::CharIterator next_;
  Scratch joined_;
  uint64_t joined_size_ = 0;
};

// Allocates the field, for the caller to fill before anyone else sees it. There are kOverrun bytes
// to spare. It views `room` instead if that is large enough, and then there are none.
char* Allocate(uint64_t size, absl::Cord& field, std::span<char> room = {});

}  // namespace gpudict::client::shards
