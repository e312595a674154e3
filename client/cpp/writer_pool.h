// The identities under which writes are ordered and made safe to send again.
#pragma once

#include <cstdint>
#include <mutex>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"

namespace gpudict::client {

// 128 bits that no other process draws, in hexadecimal.
inline std::string RandomId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random());
}

struct Writer {
  std::string id = RandomId();
  uint64_t last_sequence = 0;
};

// The server remembers only so many writers, so they are reused. Thread-safe.
class WriterPool {
 public:
  Writer Take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {};
    Writer writer = std::move(idle_.back());
    idle_.pop_back();
    return writer;
  }

  // Only for a writer whose every call was applied.
  void Return(Writer writer) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(writer));
  }

 private:
  std::mutex mutex_;
  std::vector<Writer> idle_;
};

}  // namespace gpudict::client
