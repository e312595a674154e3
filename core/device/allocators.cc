#include "core/device/allocators.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace gpudict {
namespace {

class SystemAllocator final : public Allocator {
 public:
  std::byte* Allocate(uint64_t bytes) override {
    void* data = nullptr;
    if (bytes < kMapFrom) {
      return posix_memalign(&data, 64, bytes) == 0 ? static_cast<std::byte*>(data) : nullptr;
    }
    data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return nullptr;
    madvise(data, bytes, MADV_HUGEPAGE);
    return static_cast<std::byte*>(data);
  }

  void Free(std::byte* data, uint64_t bytes) override {
    if (bytes < kMapFrom) {
      std::free(data);
    } else {
      munmap(data, bytes);
    }
  }

 private:
  static constexpr uint64_t kMapFrom = 2 << 20;
};

class CachingAllocator final : public Allocator {
 public:
  explicit CachingAllocator(std::shared_ptr<Allocator> upstream) : upstream_(std::move(upstream)) {}
  ~CachingAllocator() override { Release(0); }

  std::byte* Allocate(uint64_t bytes) override {
    const uint64_t size = SizeClass(bytes);
    {
      absl::MutexLock lock(mutex_);
      if (std::vector<std::byte*>& blocks = free_[size]; !blocks.empty()) {
        std::byte* data = blocks.back();
        blocks.pop_back();
        cached_ -= size;
        return data;
      }
    }
    if (std::byte* data = upstream_->Allocate(size)) return data;
    Release(0);
    return upstream_->Allocate(size);
  }

  void Free(std::byte* data, uint64_t bytes) override {
    const uint64_t size = SizeClass(bytes);
    {
      absl::MutexLock lock(mutex_);
      if (cached_ + size <= kMaxCached) {
        free_[size].push_back(data);
        cached_ += size;
        return;
      }
    }
    upstream_->Free(data, size);
  }

  void Trim() override { Release(kKeptWhenIdle); }

 private:
  static constexpr uint64_t kMaxCached = uint64_t{1} << 30;
  static constexpr uint64_t kKeptWhenIdle = 256 << 20;

  // Two sizes for each power of two.
  static uint64_t SizeClass(uint64_t bytes) {
    const uint64_t step = std::max<uint64_t>(std::bit_floor(bytes) / 2, 256);
    return (bytes + step - 1) / step * step;
  }

  void Release(uint64_t keep) {
    absl::MutexLock lock(mutex_);
    for (auto& [size, blocks] : free_) {
      for (; cached_ > keep && !blocks.empty(); blocks.pop_back()) {
        upstream_->Free(blocks.back(), size);
        cached_ -= size;
      }
    }
  }

  std::shared_ptr<Allocator> upstream_;
  absl::Mutex mutex_;
  absl::flat_hash_map<uint64_t, std::vector<std::byte*>> free_ ABSL_GUARDED_BY(mutex_);
  uint64_t cached_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

std::shared_ptr<Allocator> MakeSystemAllocator() { return std::make_shared<SystemAllocator>(); }

std::shared_ptr<Allocator> MakeCachingAllocator(std::shared_ptr<Allocator> upstream) {
  return std::make_shared<CachingAllocator>(std::move(upstream));
}

std::byte* CountingAllocator::Allocate(uint64_t bytes) {
  std::byte* data = upstream_->Allocate(bytes);
  if (data != nullptr) bytes_.fetch_add(bytes, std::memory_order_relaxed);
  return data;
}

void CountingAllocator::Free(std::byte* data, uint64_t bytes) {
  upstream_->Free(data, bytes);
  bytes_.fetch_sub(bytes, std::memory_order_relaxed);
}

}  // namespace gpudict
