// Dictionary encoding of many segments of a column at once, as for Parquet row groups.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/column/column.h"

namespace gpudict {

struct SegmentOptions {
  // Otherwise each dictionary is in order of first appearance.
  bool sorted = false;
  // A segment with more distinct keys gets an empty dictionary and null indices.
  uint64_t max_dictionary_size = UINT64_MAX;
};

// The columns are in scratch space.
struct EncodedSegments {
  // One after another, cut at `dictionary_offsets`.
  Column dictionaries;
  std::vector<uint64_t> dictionary_offsets;
  // int32: each row's place in its segment's dictionary.
  Column indices;
  std::vector<bool> encoded;
};

// `offsets` is on the host and rises from 0 to the number of rows. No segment has 2^31 rows. The
// number of launches does not depend on the number of segments.
absl::StatusOr<EncodedSegments> EncodeSegments(Device& device, const ColumnView& keys,
                                               std::span<const uint64_t> offsets,
                                               const SegmentOptions& options);

}  // namespace gpudict
