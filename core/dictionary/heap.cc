#include "core/dictionary/heap.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/device/launch.h"
#include "core/device/scan.h"
#include "core/dictionary/growth.h"
#include "core/dictionary/heap_functors.h"

namespace gpudict {

uint64_t Heap::UnitsAtMost(const ColumnView& column) const {
  if (width_ != 0) return column.rows * RecordUnits(cells(), width_);
  return (column.bytes + column.rows * (sizeof(Cells::Length) + kUnitBytes - 1)) / kUnitBytes;
}

absl::Status Heap::Compact(uint64_t extra, std::span<const References> owners) {
  const uint64_t blocks = used_ / 64 + 1;
  GPUDICT_ASSIGN_OR_RETURN(const Buffer marks, device_->Allocate((2 * blocks + 1) * 8));
  const LiveUnits live{marks.as<uint64_t>(), marks.as<uint64_t>() + blocks};
  const uint64_t slots = owners.front().table.slot_count();
  device_->Fill(marks.data(), 0, marks.size());
  Launch(*device_, slots, MarkRecords{cells(), owners.front(), live});
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t kept, SizesToOffsets(*device_, live.before, blocks));

  const uint64_t needed = kept + extra;
  if (needed == 0) {
    Clear();
    return absl::OkStatus();
  }
  // The slack pays for the next compaction, which reads the whole heap and the whole table.
  const uint64_t wanted = needed + std::max(kept / 2, slots / 8);
  Buffer resized;
  uint64_t capacity = capacity_;
  if (wanted > capacity_ || wanted < capacity_ / 2) {
    const uint64_t least = wanted > capacity_ ? std::max(needed, capacity_ + 1) : wanted;
    absl::Status status = ResizeWithin(least, wanted, [&](uint64_t units) -> absl::Status {
      const Space space = units < capacity_ ? Space::kShrunk : Space::kStored;
      GPUDICT_ASSIGN_OR_RETURN(resized, device_->Allocate((units + 1) * kUnitBytes, space));
      capacity = units;
      // A GPU reads records in whole words, padding and all.
      if (device_->is_gpu()) device_->Fill(resized.data(), 0, resized.size());
      return absl::OkStatus();
    });
    if (!status.ok() && needed > capacity_) return status;
  }

  if (kept != used_) {
    GPUDICT_RETURN_IF_ERROR(MoveRecords(resized, live));
    for (const References& owner : owners) {
      Launch(*device_, owner.table.slot_count(), RelinkRecords{owner, live});
    }
  } else if (resized) {
    device_->Copy(resized.data(), storage_.data(), used_ * kUnitBytes);
  }
  if (resized) storage_ = std::move(resized);
  capacity_ = capacity;
  used_ = kept;
  return absl::OkStatus();
}

// With no `target`, packs the heap in place. Units only move down, so a stretch that has been
// copied aside can be put back without touching any that are still to come.
absl::Status Heap::MoveRecords(const Buffer& target, const LiveUnits& live) {
  auto* units = storage_.as<uint64_t>();
  if (target) {
    Launch(*device_, used_, PackUnits{live, 0, units, target.as<uint64_t>()});
    return absl::OkStatus();
  }
  const uint64_t stretch = std::min<uint64_t>(used_, 1 << 20);
  GPUDICT_ASSIGN_OR_RETURN(const Buffer aside, device_->Allocate(stretch * kUnitBytes));
  for (uint64_t first = 0; first < used_; first += stretch) {
    const uint64_t count = std::min(stretch, used_ - first);
    device_->Copy(aside.data(), units + first, count * kUnitBytes);
    Launch(*device_, count, PackUnits{live, first, aside.as<uint64_t>(), units});
  }
  return absl::OkStatus();
}

void Heap::Store(const ColumnView& column, const Writers& writers, const References& owner) {
  uint64_t* taken = storage_.as<uint64_t>() + capacity_;
  device_->Fill(taken, 0, sizeof *taken);
  used_ += Sum(*device_, column.rows,
               AllotRecords{cells(), column.cells(), writers, owner, used_, taken});
  const Lanes lanes = Lanes::For(device_->is_gpu(), column.bytes, column.rows);
  Launch(*device_, lanes.Threads(column.rows),
         FillRecords{cells(), column.cells(), writers, owner, lanes});
}

void Heap::Clear() {
  storage_ = {};
  capacity_ = 0;
  used_ = 0;
}

}  // namespace gpudict
