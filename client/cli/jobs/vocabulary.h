// Gives codes to the most frequent keys.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "client/cpp/dictionary.h"

namespace gpudict::cli {

struct VocabularyLimits {
  bool any() const { return min_count || max_size; }

  std::optional<uint64_t> min_count;
  std::optional<uint64_t> max_size;
};

// Fills a new encoder by descending count, ties by ascending key, and freezes it. Gives its size.
absl::StatusOr<uint64_t> FillVocabulary(const client::Dictionary& encoder,
                                        const client::Dictionary& counts,
                                        const VocabularyLimits& limits);

}  // namespace gpudict::cli
