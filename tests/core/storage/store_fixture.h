// A store on a simulated disk, and what it replayed when it was opened.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/storage/store.h"
#include "tests/core/storage/simulated_disk.h"
#include "tests/support/assertions.h"

namespace gpudict::storage {

using Records = std::vector<std::string>;
using testing::SimulatedDisk;

std::string RandomBytes(uint64_t size, uint64_t seed);
std::string SegmentPath(uint64_t first_position);
std::string SnapshotPath(uint64_t first_position);

class StoreTest : public ::testing::Test {
 protected:
  // Closes the store first, if it is open.
  absl::Status Open();
  absl::Status Open(FileSystem& file_system);
  // Closes the store and goes on with another disk.
  void UseDisk(const SimulatedDisk::Image& image);

  absl::Status Append(const std::string& record, Store::Urgency urgency = Store::Urgency::kNormal);
  absl::Status AwaitDurable();
  // Appends each and waits for it.
  absl::Status Write(const Records& records, Store::Urgency urgency = Store::Urgency::kNormal);
  absl::Status Snapshot(const Records& records);
  Records Paths() const;

  std::unique_ptr<SimulatedDisk> disk = std::make_unique<SimulatedDisk>();
  StoreOptions options{.directory = "data"};
  std::unique_ptr<Store> store;

  Records snapshot_records;
  Records log_records;
};

}  // namespace gpudict::storage
