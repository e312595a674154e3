// What the copies of a Dictionary handle share.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "client/cpp/dictionary.h"
#include "client/cpp/spec.h"
#include "client/cpp/transport.h"

namespace gpudict::client {

struct Dictionary::State {
  // OK if reads may go to `now`, the dictionary that has the name at present.
  absl::Status CheckReadable(const Info& now) const;
  absl::Status Replaced() const;

  const std::shared_ptr<Transport> transport;
  const Info opened;
  const bool pinned;
  // The instance that was last found readable.
  std::atomic<uint64_t> readable;
};

}  // namespace gpudict::client
