#include "tests/core/storage/simulated_disk.h"

#include <algorithm>
#include <random>
#include <utility>

#include "core/status.h"

namespace gpudict::testing {
namespace {

constexpr uint64_t kSector = 512;

void Overwrite(std::string& bytes, uint64_t offset, std::string_view data) {
  if (bytes.size() < offset + data.size()) bytes.resize(offset + data.size());
  bytes.replace(offset, data.size(), data);
}

void CopyOut(std::string_view written, uint64_t offset, std::span<char> buffer) {
  std::ranges::fill(buffer, '\0');
  if (offset < written.size()) written.copy(buffer.data(), buffer.size(), offset);
}

}  // namespace

class SimulatedDisk::OpenFile final : public storage::File {
 public:
  OpenFile(SimulatedDisk& disk, std::string path, std::shared_ptr<Inode> inode)
      : disk_(disk), path_(std::move(path)), inode_(std::move(inode)) {}

  ~OpenFile() override {
    const absl::MutexLock lock(disk_.mutex_);
    if (holds_lock_) inode_->locked = false;
  }

  absl::StatusOr<uint64_t> Size() override {
    const absl::MutexLock lock(disk_.mutex_);
    GPUDICT_RETURN_IF_ERROR(disk_.CountCall(path_));
    return inode_->cached.size;
  }

  absl::Status Read(uint64_t offset, std::span<char> buffer) override {
    const absl::MutexLock lock(disk_.mutex_);
    GPUDICT_RETURN_IF_ERROR(disk_.CountCall(path_));
    if (offset + buffer.size() > inode_->cached.size) return absl::OutOfRangeError(path_);
    CopyOut(inode_->cached.written, offset, buffer);
    return absl::OkStatus();
  }

  absl::Status Write(uint64_t offset, const absl::Cord& data) override {
    const absl::MutexLock lock(disk_.mutex_);
    const bool struck_before = disk_.fault_struck_;
    absl::Status status = disk_.CountCall(path_);
    if (!status.ok() && struck_before) return status;
    uint64_t end = offset + data.size();
    // A write is cut short only between sectors.
    if (!status.ok()) end = std::max(offset, (offset + end) / 2 / kSector * kSector);
    if (end == offset) return status;
    GPUDICT_RETURN_IF_ERROR(disk_.Grow(*inode_, end, path_));
    Overwrite(inode_->cached.written, offset, std::string(data.Subcord(0, end - offset)));
    inode_->MarkDirty(offset, end);
    return status;
  }

  absl::Status Allocate(uint64_t offset, uint64_t bytes) override {
    const absl::MutexLock lock(disk_.mutex_);
    GPUDICT_RETURN_IF_ERROR(disk_.CountCall(path_));
    return disk_.Grow(*inode_, offset + bytes, path_);
  }

  absl::Status Truncate(uint64_t size) override {
    const absl::MutexLock lock(disk_.mutex_);
    GPUDICT_RETURN_IF_ERROR(disk_.CountCall(path_));
    if (std::string& written = inode_->cached.written; size < written.size()) {
      inode_->MarkDirty(size, written.size());
      written.resize(size);
    }
    inode_->cached.size = size;
    return absl::OkStatus();
  }

  void StartSync(uint64_t /*offset*/, uint64_t /*bytes*/) override {}

  absl::Status Sync() override {
    const absl::MutexLock lock(disk_.mutex_);
    // What is written while this waits is not covered.
    const std::set<uint64_t> sectors = inode_->dirty_sectors;
    disk_.sync_waits_ = true;
    disk_.mutex_.Await(absl::Condition(&disk_.syncs_run_));
    disk_.sync_waits_ = false;
    ++disk_.sync_count_;

    absl::Status status = disk_.CountCall(path_);
    if (!status.ok() && disk_.fault_ == Fault::kHalt) return status;
    for (const uint64_t sector : sectors) {
      if (status.ok()) inode_->Persist(sector);
      inode_->dirty_sectors.erase(sector);
    }
    if (status.ok()) inode_->PersistSize(inode_->cached.size);
    return status;
  }

  absl::StatusOr<bool> TryLock() override {
    const absl::MutexLock lock(disk_.mutex_);
    GPUDICT_RETURN_IF_ERROR(disk_.CountCall(path_));
    holds_lock_ = !std::exchange(inode_->locked, true);
    return holds_lock_;
  }

 private:
  SimulatedDisk& disk_;
  const std::string path_;
  const std::shared_ptr<Inode> inode_;
  bool holds_lock_ = false;
};

void SimulatedDisk::Inode::MarkDirty(uint64_t offset, uint64_t end) {
  for (uint64_t sector = offset / kSector; sector * kSector < end; ++sector) {
    dirty_sectors.insert(sector);
  }
}

void SimulatedDisk::Inode::Persist(uint64_t sector) {
  std::string bytes(kSector, '\0');
  CopyOut(cached.written, sector * kSector, bytes);
  Overwrite(stored.written, sector * kSector, bytes);
}

void SimulatedDisk::Inode::PersistSize(uint64_t size) {
  stored.size = size;
  if (stored.written.size() > size) stored.written.resize(size);
}

void SimulatedDisk::NameChange::ApplyTo(Names& names) const {
  names.erase(removed);
  if (!added.empty()) names[added] = inode;
}

SimulatedDisk::SimulatedDisk(const Image& image) {
  for (const auto& [path, bytes] : image) {
    const Contents contents{bytes, bytes.size()};
    names_[path] = std::make_shared<Inode>(contents, contents);
  }
  stored_names_ = names_;
}

SimulatedDisk::Image SimulatedDisk::image() const {
  const absl::MutexLock lock(mutex_);
  Image image;
  for (const auto& [path, inode] : names_) image[path] = inode->cached.written;
  return image;
}

void SimulatedDisk::InjectAtCall(uint64_t call, Fault fault) {
  const absl::MutexLock lock(mutex_);
  calls_until_fault_ = call;
  fault_ = fault;
  fault_struck_ = false;
}

bool SimulatedDisk::fault_struck() const {
  const absl::MutexLock lock(mutex_);
  return fault_struck_;
}

void SimulatedDisk::ClearFault() { InjectAtCall(0, Fault::kOneCall); }

void SimulatedDisk::RebootAfterPowerCut(uint64_t seed) {
  ClearFault();
  const absl::MutexLock lock(mutex_);
  std::mt19937_64 random(seed);
  // Some cuts keep nothing and some everything.
  std::bernoulli_distribution survives(static_cast<double>(random() % 5) / 4);
  for (const NameChange& change : std::exchange(unsynced_changes_, {})) {
    if (survives(random)) change.ApplyTo(stored_names_);
  }
  names_ = stored_names_;
  for (const auto& [path, inode] : names_) {
    for (const uint64_t sector : std::exchange(inode->dirty_sectors, {})) {
      if (survives(random)) inode->Persist(sector);
    }
    inode->PersistSize(survives(random) ? inode->cached.size : inode->stored.size);
    inode->cached = inode->stored;
  }
}

void SimulatedDisk::SetCapacity(uint64_t bytes) {
  const absl::MutexLock lock(mutex_);
  capacity_ = bytes;
}

uint64_t SimulatedDisk::used_bytes() const {
  const absl::MutexLock lock(mutex_);
  return UsedBytes();
}

void SimulatedDisk::PauseSyncs(bool paused) {
  const absl::MutexLock lock(mutex_);
  syncs_run_ = !paused;
}

void SimulatedDisk::AwaitPausedSync() const {
  const absl::MutexLock lock(mutex_, absl::Condition(&sync_waits_));
}

uint64_t SimulatedDisk::sync_count() const {
  const absl::MutexLock lock(mutex_);
  return sync_count_;
}

absl::Status SimulatedDisk::CreateDirectory(const std::string& path) {
  const absl::MutexLock lock(mutex_);
  return CountCall(path);
}

absl::StatusOr<std::vector<std::string>> SimulatedDisk::List(const std::string& directory) {
  const absl::MutexLock lock(mutex_);
  GPUDICT_RETURN_IF_ERROR(CountCall(directory));
  std::vector<std::string> names;
  names.reserve(names_.size());
  for (const auto& [path, inode] : names_) names.push_back(path.substr(directory.size() + 1));
  return names;
}

absl::Status SimulatedDisk::SyncDirectory(const std::string& directory) {
  const absl::MutexLock lock(mutex_);
  GPUDICT_RETURN_IF_ERROR(CountCall(directory));
  stored_names_ = names_;
  unsynced_changes_.clear();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<storage::File>> SimulatedDisk::Open(const std::string& path,
                                                                   IfAbsent if_absent) {
  const absl::MutexLock lock(mutex_);
  GPUDICT_RETURN_IF_ERROR(CountCall(path));
  if (!names_.contains(path)) {
    if (if_absent == IfAbsent::kFail) return absl::NotFoundError(path);
    ChangeNames({.added = path, .inode = std::make_shared<Inode>()});
  }
  return std::make_unique<OpenFile>(*this, path, names_[path]);
}

absl::Status SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  const absl::MutexLock lock(mutex_);
  GPUDICT_RETURN_IF_ERROR(CountCall(from));
  if (!names_.contains(from)) return absl::NotFoundError(from);
  ChangeNames({from, to, names_[from]});
  return absl::OkStatus();
}

absl::Status SimulatedDisk::Remove(const std::string& path) { return Rename(path, ""); }

absl::Status SimulatedDisk::CountCall(const std::string& path) {
  const bool strikes = calls_until_fault_ == 1;
  if (calls_until_fault_ > 0) --calls_until_fault_;
  fault_struck_ |= strikes;
  if (strikes || (fault_struck_ && fault_ == Fault::kHalt)) {
    return absl::UnknownError("simulated fault in " + path);
  }
  return absl::OkStatus();
}

void SimulatedDisk::ChangeNames(NameChange change) {
  change.ApplyTo(names_);
  unsynced_changes_.push_back(std::move(change));
}

uint64_t SimulatedDisk::UsedBytes() const {
  uint64_t used = 0;
  for (const auto& [path, inode] : names_) used += inode->cached.size;
  return used;
}

absl::Status SimulatedDisk::Grow(Inode& inode, uint64_t size, const std::string& path) {
  if (size <= inode.cached.size) return absl::OkStatus();
  // As on ext4, a request that does not fit takes what there is.
  const uint64_t free = capacity_ - std::min(capacity_, UsedBytes());
  inode.cached.size += std::min(free, size - inode.cached.size);
  return inode.cached.size == size ? absl::OkStatus()
                                   : Error(reason::kDiskFull, "no space for " + path);
}

}  // namespace gpudict::testing
