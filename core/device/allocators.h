// Allocators that need no GPU.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/device/buffer.h"

namespace gpudict {

// Ordinary memory, on huge pages when large.
std::shared_ptr<Allocator> MakeSystemAllocator();

// Keeps freed blocks for reuse, because pinning or faulting in pages costs more than filling them.
std::shared_ptr<Allocator> MakeCachingAllocator(std::shared_ptr<Allocator> upstream);

// Counts the bytes that are out.
class CountingAllocator final : public Allocator {
 public:
  explicit CountingAllocator(std::shared_ptr<Allocator> upstream)
      : upstream_(std::move(upstream)) {}

  std::byte* Allocate(uint64_t bytes) override;
  void Free(std::byte* data, uint64_t bytes) override;
  void Trim() override { upstream_->Trim(); }

  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

 private:
  std::shared_ptr<Allocator> upstream_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace gpudict
