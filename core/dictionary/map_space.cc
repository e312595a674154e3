// When a map grows, shrinks and cleans up.
#include <algorithm>
#include <array>

#include "common/status_macros.h"
#include "core/device/launch.h"
#include "core/dictionary/growth.h"
#include "core/dictionary/map.h"
#include "core/dictionary/write_functors.h"

namespace gpudict {

absl::Status Map::Rehash(std::optional<uint64_t> capacity) {
  GPUDICT_RETURN_IF_ERROR(Rebuild(
      capacity ? std::max(*capacity, options_.CapacityFor(table_.size())) : table_.capacity()));
  if (capacity) options_.capacity = *capacity;
  CompactHeaps();
  return absl::OkStatus();
}

uint64_t Map::EntryLimit() const {
  return static_cast<uint64_t>(static_cast<double>(table_.capacity()) * options_.max_occupancy);
}

// Usually there is room even if every row is new. If not, growing for rows that are duplicates or
// present would waste memory, or refuse a write that fits, so the true demand is measured first.
absl::Status Map::MakeRoom(const Write& write, bool all_new) {
  if (table_.size() + write.keys.rows <= EntryLimit() &&
      (!key_heap_ || key_heap_->HasRoom(key_heap_->UnitsAtMost(write.keys))) &&
      (!value_heap_ || value_heap_->HasRoom(value_heap_->UnitsAtMost(*write.values)))) {
    return absl::OkStatus();
  }
  GPUDICT_ASSIGN_OR_RETURN(const Demand demand, Measure(write, all_new));
  if (key_heap_ && !key_heap_->HasRoom(demand.key_units)) {
    GPUDICT_RETURN_IF_ERROR(CompactKeys(demand.key_units));
  }
  if (value_heap_ && !value_heap_->HasRoom(demand.value_units)) {
    GPUDICT_RETURN_IF_ERROR(CompactValues(demand.value_units));
  }
  if (table_.size() + demand.entries <= EntryLimit()) return absl::OkStatus();
  const uint64_t needed = options_.CapacityFor(table_.size() + demand.entries);
  return ResizeWithin(needed, std::max(needed, 2 * table_.capacity()),
                      [this](uint64_t capacity) { return Rebuild(capacity); });
}

absl::StatusOr<Map::Demand> Map::Measure(const Write& write, bool all_new) const {
  const uint64_t rows = write.keys.rows;
  // A longer string needs a new record even for a key that is present.
  const bool may_lengthen =
      write.mode == WriteMode::kUpsert && write.values && write.values->type.is_variable();
  Buffer absent;
  Buffer records;
  std::optional<LeaderFinder> finder;
  MeasureDemand measure{};
  if (!all_new) {
    GPUDICT_ASSIGN_OR_RETURN(absent, device_->Allocate(rows));
    if (may_lengthen) {
      GPUDICT_ASSIGN_OR_RETURN(records, device_->Allocate(rows * 8));
    }
    measure.absent = absent.as<uint8_t>();
    const uint64_t absent_rows = table_.CountAbsent(
        KeysOf(write.keys), {.payloads = {records.data()}, .absent = absent.as<uint8_t>()});
    const uint64_t candidates = may_lengthen ? rows : absent_rows;
    if (candidates == 0) return Demand{};
    GPUDICT_ASSIGN_OR_RETURN(finder,
                             LeaderFinder::Create(*device_, write.keys.type, rows, candidates));
    measure.leaders = may_lengthen ? finder->Find(write.keys, Lead::kLast)
                                   : finder->Find(write.keys.Only(measure.absent), Lead::kFirst);
  }
  const auto units = [&](const ColumnView& column, const Heap& heap, Words overwritten) {
    return Sum(
        *device_, rows,
        MeasureDemand{measure.absent, measure.leaders, column.cells(), heap.cells(), overwritten});
  };
  return Demand{
      .entries = all_new ? rows : Sum(*device_, rows, measure),
      .key_units = key_heap_ ? units(write.keys, *key_heap_, {}) : 0,
      .value_units = value_heap_ ? units(*write.values, *value_heap_, {records.data()}) : 0};
}

absl::Status Map::Rebuild(uint64_t capacity) {
  GPUDICT_RETURN_IF_ERROR(table_.Rehash(KeysOf({options_.key_type}), capacity));
  erased_since_rebuild_ = 0;
  ++rehashes_;
  return absl::OkStatus();
}

absl::Status Map::CompactKeys(uint64_t extra) {
  const References own{table_.view(), false};
  if (inverse_ == nullptr) return key_heap_->Compact(extra, std::array{own});
  return key_heap_->Compact(extra, std::array{own, References{inverse_->table_.view(), true}});
}

absl::Status Map::CompactValues(uint64_t extra) {
  return value_heap_->Compact(extra, std::array{References{table_.view(), true}});
}

// Garbage that cannot be dropped now is dropped when its heap is full.
void Map::CompactHeaps() {
  if (key_heap_) CompactKeys(0).IgnoreError();
  if (value_heap_) CompactValues(0).IgnoreError();
}

// Undoes the growth for a call that was then refused, so that it costs others no memory.
void Map::GiveBack(const DictionaryStats& before) {
  if (table_.capacity() > before.capacity) Rebuild(before.capacity).IgnoreError();
  if (stats().bytes > before.bytes) CompactHeaps();
}

// Erased keys leave overflow bits that lengthen searches, and garbage in the heaps. Cleaning up
// after a fixed share of the slots keeps both bounded at a constant cost for each erase.
void Map::Tidy() {
  const uint64_t capacity = table_.capacity();
  const uint64_t floor = std::max(options_.capacity, MapOptions{}.capacity);
  const bool sparse = table_.size() < EntryLimit() / 8 && capacity >= 2 * floor;
  const double share = std::min(1 - options_.max_occupancy, options_.max_occupancy / 4);
  if (!sparse && static_cast<double>(erased_since_rebuild_) < share * capacity) return;

  const uint64_t target =
      sparse ? std::max(floor, options_.CapacityFor(2 * table_.size())) : capacity;
  if (!Rebuild(target).ok()) {
    table_.RebuildOverflow(KeysOf({options_.key_type}));
    erased_since_rebuild_ = 0;
    ++rehashes_;
  }
  CompactHeaps();
}

}  // namespace gpudict
