// The log and snapshot readers. The input is three files with a separator between them.
#include <array>
#include <cstring>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/storage/directory.h"
#include "core/storage/store.h"
#include "tests/core/storage/simulated_disk.h"
#include "tests/fuzz/target.h"

namespace gpudict::fuzz {
namespace {

using storage::Store;
using testing::SimulatedDisk;
using Records = std::vector<std::string>;

constexpr std::string_view kSeparator = "<file>";

std::array<std::string, 3> Paths(SimulatedDisk& disk) {
  const storage::Directory directory(disk, "data");
  return {directory.SnapshotPath(2), directory.SegmentPath(2), directory.SegmentPath(4)};
}

absl::StatusOr<std::unique_ptr<Store>> Open(SimulatedDisk& disk, Records& records) {
  return Store::Open(disk, {"data"}, [&](uint64_t, const absl::Cord& record) {
    records.emplace_back(record);
    return absl::OkStatus();
  });
}

// Otherwise no changed header would get past its checksum.
void MendHeader(std::string& file) {
  if (file.size() < storage::kHeaderSize) return;
  const std::string_view covered(file.data(), storage::kHeaderSize - sizeof(uint32_t));
  const auto checksum = static_cast<uint32_t>(absl::ComputeCrc32c(covered));
  std::memcpy(&file[covered.size()], &checksum, sizeof(checksum));
}

}  // namespace

bool Decode(std::string_view input) {
  SimulatedDisk empty;
  SimulatedDisk::Image image = {{"data/lock", ""}};
  Records files = absl::StrSplit(input, kSeparator);
  for (size_t i = 0; i < std::min<size_t>(files.size(), 3); ++i) {
    MendHeader(image[Paths(empty)[i]] = std::move(files[i]));
  }

  SimulatedDisk disk(image);
  Records records;
  auto store = Open(disk, records);
  if (!store.ok()) {
    Require(disk.image() == image, "a refused directory is left as it was");
    return false;
  }
  (*store)->Append(absl::Cord(records.emplace_back("appended")));
  store->reset();
  Records again;
  Require(Open(disk, again).ok() && again == records, "an accepted directory keeps its records");
  return true;
}

std::vector<std::string> Seeds() {
  SimulatedDisk disk;
  Records ignored;
  const auto live = [&](const Records& records, bool commit) {
    const std::unique_ptr<Store> store = *Open(disk, ignored);
    for (const std::string& record : records) store->Append(absl::Cord(record));
    const auto snapshot = *store->BeginSnapshot();
    if (commit) Require(snapshot->Add(absl::Cord("kept")).ok() && snapshot->Commit().ok(), "setup");
  };
  live({"replaced"}, /*commit=*/true);
  live({"sealed", ""}, /*commit=*/false);

  const auto paths = Paths(disk);
  std::unique_ptr<Store> store = *Open(disk, ignored);
  const std::string header = disk.image()[paths[2]].substr(0, storage::kHeaderSize);
  for (const char* record : {"open", "tail"}) store->Append(absl::Cord(record));
  store.reset();

  SimulatedDisk::Image image = disk.image();
  const auto join = [&] {
    return absl::StrJoin({image[paths[0]], image[paths[1]], image[paths[2]]}, kSeparator);
  };
  const std::string synced = join();
  image[paths[2]].replace(0, header.size(), header);
  return {synced, join()};
}

}  // namespace gpudict::fuzz
