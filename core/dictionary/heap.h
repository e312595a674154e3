// Device storage for keys or values that do not fit in a slot.
#pragma once

#include <cstdint>
#include <span>

#include "core/column/column.h"
#include "core/dictionary/writers.h"
#include "core/table/table_view.h"

namespace gpudict {

struct LiveUnits;

// Records are measured and addressed in units of 8 bytes.
inline constexpr uint32_t kUnitBytes = 8;

// The units of a record for `size` bytes, in a heap whose cells are `heap`.
GPUDICT_HD uint64_t RecordUnits(const Cells& heap, uint64_t size) {
  return (size + (heap.width == 0 ? sizeof(Cells::Length) : 0) + kUnitBytes - 1) / kUnitBytes;
}

// The word of each slot of a table that refers to a record: its key or its payload.
struct References {
  TableView table;
  bool in_payload;

  GPUDICT_HD uint64_t& operator[](uint64_t slot) const {
    return As<uint64_t>(in_payload ? table.payload_address(slot) : table.key_address(slot));
  }
};

// Records are appended, or overwritten in place where they fit. One that nothing refers to is
// garbage until a compaction, which also works when there is no room for a second heap.
class Heap {
 public:
  Heap(Device& device, Type type) : device_(&device), width_(type.width()) {}

  Cells cells() const { return {storage_.data(), nullptr, kUnitBytes, width_}; }
  uint64_t bytes() const { return storage_.size(); }
  bool HasRoom(uint64_t units) const { return used_ + units <= capacity_; }
  // No fewer than the records of all of `column` take.
  uint64_t UnitsAtMost(const ColumnView& column) const;

  // Drops the garbage, and resizes to suit the rest plus `extra` units. The first of `owners`
  // refers to every live record; all are updated. On failure nothing has changed.
  absl::Status Compact(uint64_t extra, std::span<const References> owners);

  // Stores cells of `column` and points `owner` at them. There must be room.
  void Store(const ColumnView& column, const Writers& writers, const References& owner);

  void Clear();

 private:
  absl::Status MoveRecords(const Buffer& target, const LiveUnits& live);

  Device* device_;
  uint32_t width_;
  // `capacity_` units, then the counter from which Store hands out units.
  Buffer storage_;
  uint64_t capacity_ = 0;
  uint64_t used_ = 0;
};

}  // namespace gpudict
