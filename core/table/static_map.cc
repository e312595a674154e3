#include "core/table/static_map.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "core/device/scan.h"
#include "core/status.h"
#include "core/table/functors.h"

namespace gpudict {
namespace {

uint64_t OverflowBytes(uint64_t buckets) { return (buckets * kOverflowBits + 31) / 32 * 4; }

}  // namespace

absl::StatusOr<StaticMap> StaticMap::Create(Device& device, TableView model, uint64_t capacity,
                                            Space space) {
  if (capacity > kMaxCapacity) {
    return Error(reason::kLimitReached,
                 absl::StrCat("a table has at most ", kMaxCapacity, " slots; ask for fewer"));
  }
  model.bucket_count = (std::max<uint64_t>(capacity, 1) - 1) / model.slots_per_bucket() + 1;
  const uint64_t buckets = uint64_t{model.bucket_count} + 1;
  GPUDICT_ASSIGN_OR_RETURN(Buffer storage,
                           device.Allocate(buckets * kBucketBytes + OverflowBytes(buckets), space));
  model.buckets = storage.data();
  model.overflow = reinterpret_cast<uint32_t*>(storage.data() + buckets * kBucketBytes);
  StaticMap table(device, std::move(storage), model);
  table.Clear();
  return table;
}

TableView StaticMap::RandomModel(uint32_t word_bytes) {
  thread_local std::mt19937_64 random([] {
    std::random_device entropy;
    return uint64_t{entropy()} << 32 | entropy();
  }());
  return {.word_bytes = word_bytes, .seed = random()};
}

void StaticMap::Find(const Keys& keys, const FindOutputs& outputs) const {
  LaunchForKeys<FindRows>(*device_, keys.rows, Fold::kNone, view_, keys, outputs);
}

uint64_t StaticMap::CountAbsent(const Keys& keys, const FindOutputs& outputs) const {
  return LaunchForKeys<FindRows>(*device_, keys.rows, Fold::kSum, view_, keys, outputs);
}

uint64_t StaticMap::Claim(const Keys& keys, const Cells& payloads, const ClaimOutputs& outputs) {
  const uint64_t added =
      LaunchForKeys<ClaimRows>(*device_, keys.rows, Fold::kSum, view_, keys, payloads, outputs);
  size_ += added;
  return added;
}

uint64_t StaticMap::Erase(const Keys& keys) {
  TableView erasing = view_;
  erasing.has_holes = true;
  const uint64_t erased = LaunchForKeys<EraseRows>(*device_, keys.rows, Fold::kSum, erasing, keys);
  view_.has_holes |= erased != 0;
  size_ -= erased;
  return erased;
}

void StaticMap::Clear() {
  device_->Fill(view_.buckets, 0xFF, bucket_count() * kBucketBytes);
  ClearOverflow();
  view_.has_holes = false;
  size_ = 0;
}

absl::Status StaticMap::Rehash(const Keys& keys, uint64_t capacity) {
  const Space space = capacity < this->capacity() ? Space::kShrunk : Space::kStored;
  GPUDICT_ASSIGN_OR_RETURN(StaticMap target, Create(*device_, view_, capacity, space));
  if (size_ != 0) {
    LaunchForKeys<RehashSlots>(*device_, view_.slot_count(), Fold::kNone, view_, keys,
                               target.view_);
  }
  target.size_ = size_;
  *this = std::move(target);
  return absl::OkStatus();
}

void StaticMap::RebuildOverflow(const Keys& keys) {
  ClearOverflow();
  LaunchForKeys<MarkOverflow>(*device_, capacity(), Fold::kNone, view_, keys);
}

absl::StatusOr<Entries> StaticMap::List(uint64_t first_bucket, uint64_t buckets, Type key_type,
                                        std::optional<Type> payload_type) const {
  GPUDICT_ASSIGN_OR_RETURN(const Buffer offsets, device_->Allocate((buckets + 1) * 8));
  ListEntries list{view_, first_bucket, offsets.as<uint64_t>()};
  Launch(*device_, buckets, list);
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t rows, SizesToOffsets(*device_, list.offsets, buckets));

  Entries entries;
  GPUDICT_ASSIGN_OR_RETURN(entries.keys, Column::Allocate(*device_, {key_type, rows}));
  list.keys = entries.keys.words();
  if (payload_type) {
    GPUDICT_ASSIGN_OR_RETURN(entries.values, Column::Allocate(*device_, {*payload_type, rows}));
    list.payloads = entries.values->words();
  }
  Launch(*device_, buckets, list);
  return entries;
}

void StaticMap::ClearOverflow() { device_->Fill(view_.overflow, 0, OverflowBytes(bucket_count())); }

}  // namespace gpudict
