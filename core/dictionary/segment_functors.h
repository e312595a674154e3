// The functors behind segments.h. An entry is one distinct key of one segment, numbered in order of
// first appearance in the whole column.
#pragma once

#include <cstdint>

#include "core/table/leaders.h"

namespace gpudict {

struct FindSegments {
  Segments segments;
  Words entries;
  Words segment_of;

  GPUDICT_HD void operator()(uint64_t index) const {
    segment_of.Set(index, segments.Of(entries[index]));
  }
};

// One index for each entry, in the order that the dictionaries will have.
struct PlaceEntries {
  Segments segments;
  // Empty if that is the order of first appearance.
  Words order;
  Words first_rows;
  const uint64_t* dictionary_offsets;
  // For each entry, its place in its dictionary, or -1 if its segment is not encoded.
  int32_t* places;
  Words dictionary_rows;

  GPUDICT_HD void operator()(uint64_t index) const {
    const uint64_t entry = order ? order[index] : index;
    const uint64_t segment = segments.Of(index);
    const uint64_t place = index - segments.offsets[segment];
    const uint64_t start = dictionary_offsets[segment];
    const bool encoded = dictionary_offsets[segment + 1] != start;
    places[entry] = encoded ? static_cast<int32_t>(place) : -1;
    if (encoded) dictionary_rows.Set(start + place, first_rows[entry]);
  }
};

struct IndexRows {
  // Null if every key is there.
  const uint8_t* has_key;
  Words leaders;
  const uint64_t* entry_of_leader;
  const int32_t* places;
  int32_t* indices;
  uint8_t* has_index;

  GPUDICT_HD void operator()(uint64_t row) const {
    const int32_t place =
        has_key == nullptr || has_key[row] != 0 ? places[entry_of_leader[leaders[row]]] : -1;
    indices[row] = place < 0 ? 0 : place;
    has_index[row] = place >= 0;
  }
};

}  // namespace gpudict
