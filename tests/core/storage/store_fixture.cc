#include "tests/core/storage/store_fixture.h"

#include <future>
#include <random>

#include "core/storage/directory.h"

namespace gpudict::storage {

std::string RandomBytes(uint64_t size, uint64_t seed) {
  std::minstd_rand random(seed + 1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

std::string SegmentPath(uint64_t first_position) {
  return Directory(PosixFileSystem(), "data").SegmentPath(first_position);
}

std::string SnapshotPath(uint64_t first_position) {
  return Directory(PosixFileSystem(), "data").SnapshotPath(first_position);
}

absl::Status StoreTest::Open() { return Open(*disk); }

absl::Status StoreTest::Open(FileSystem& file_system) {
  store.reset();
  snapshot_records.clear();
  log_records.clear();
  uint64_t last = 0;
  const auto replay = [&](uint64_t position, const absl::Cord& record) {
    EXPECT_TRUE(last == 0 || position == last + 1) << position << " follows " << last;
    last = position;
    (position == 0 ? snapshot_records : log_records).emplace_back(record);
    return absl::OkStatus();
  };
  GPUDICT_ASSIGN_OR_RETURN(store, Store::Open(file_system, options, replay));
  EXPECT_TRUE(last == 0 || store->last_position() == last);
  return absl::OkStatus();
}

void StoreTest::UseDisk(const SimulatedDisk::Image& image) {
  store.reset();
  disk = std::make_unique<SimulatedDisk>(image);
}

absl::Status StoreTest::Append(const std::string& record, Store::Urgency urgency) {
  GPUDICT_RETURN_IF_ERROR(store->Reserve(record.size() + Store::kRecordOverhead, urgency));
  store->Append(absl::Cord(record));
  return absl::OkStatus();
}

absl::Status StoreTest::AwaitDurable() {
  std::promise<absl::Status> outcome;
  std::future<absl::Status> result = outcome.get_future();
  store->WhenDurable(store->last_position(),
                     [outcome = std::move(outcome)](absl::Status status) mutable {
                       outcome.set_value(std::move(status));
                     });
  return result.get();
}

absl::Status StoreTest::Write(const Records& records, Store::Urgency urgency) {
  for (const std::string& record : records) {
    GPUDICT_RETURN_IF_ERROR(Append(record, urgency));
    GPUDICT_RETURN_IF_ERROR(AwaitDurable());
  }
  return absl::OkStatus();
}

absl::Status StoreTest::Snapshot(const Records& records) {
  GPUDICT_ASSIGN_OR_RETURN(const auto writer, store->BeginSnapshot());
  for (const std::string& record : records) {
    GPUDICT_RETURN_IF_ERROR(writer->Add(absl::Cord(record)));
  }
  return writer->Commit();
}

Records StoreTest::Paths() const {
  Records paths;
  for (const auto& [path, bytes] : disk->image()) paths.push_back(path);
  return paths;
}

}  // namespace gpudict::storage
