// A file system in memory that can fill up, fail a call, and lose power.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/storage/file_system.h"

namespace gpudict::testing {

// Holds one directory. Thread-safe.
class SimulatedDisk final : public storage::FileSystem {
 public:
  enum class Fault {
    // That call alone fails. A write goes through in part. A sync forgets, as Linux does, that its
    // sectors were to be written, while reads go on showing them.
    kOneCall,
    // That call and all later ones fail, as if the process were gone.
    kHalt,
  };

  // Each file's bytes by its path. Zeros that were only allocated are left out.
  using Image = std::map<std::string, std::string>;

  SimulatedDisk() = default;
  explicit SimulatedDisk(const Image& image);
  Image image() const;

  // Counts from now; 1 is the next call.
  void InjectAtCall(uint64_t call, Fault fault);
  bool fault_struck() const;
  // Lets calls work again. The cache keeps what is not on the disk yet.
  void ClearFault();
  // The same, after losing a random part of what is not synced. No file may be open.
  void RebootAfterPowerCut(uint64_t seed);

  void SetCapacity(uint64_t bytes);
  uint64_t used_bytes() const;

  // While paused, a file's Sync waits.
  void PauseSyncs(bool paused);
  void AwaitPausedSync() const;
  uint64_t sync_count() const;

  absl::Status CreateDirectory(const std::string& path) override;
  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override;
  absl::Status SyncDirectory(const std::string& directory) override;
  absl::StatusOr<std::unique_ptr<storage::File>> Open(const std::string& path,
                                                      IfAbsent if_absent) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;

 private:
  class OpenFile;

  struct Contents {
    // Zeros follow, up to `size`.
    std::string written;
    uint64_t size = 0;
  };

  struct Inode {
    void MarkDirty(uint64_t offset, uint64_t end);
    void Persist(uint64_t sector);
    void PersistSize(uint64_t size);

    Contents cached;
    Contents stored;
    std::set<uint64_t> dirty_sectors;
    bool locked = false;
  };

  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  // Either path may be empty.
  struct NameChange {
    void ApplyTo(Names& names) const;

    std::string removed;
    std::string added;
    std::shared_ptr<Inode> inode;
  };

  absl::Status CountCall(const std::string& path);
  void ChangeNames(NameChange change);
  uint64_t UsedBytes() const;
  absl::Status Grow(Inode& inode, uint64_t size, const std::string& path);

  mutable absl::Mutex mutex_;
  Names names_;
  Names stored_names_;
  std::vector<NameChange> unsynced_changes_;
  uint64_t capacity_ = std::numeric_limits<uint64_t>::max();

  uint64_t calls_until_fault_ = 0;
  Fault fault_ = Fault::kOneCall;
  bool fault_struck_ = false;

  bool syncs_run_ = true;
  bool sync_waits_ = false;
  uint64_t sync_count_ = 0;
};

}  // namespace gpudict::testing
