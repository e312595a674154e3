// Merges runs that the server has sorted.
#pragma once

#include <span>

#include "client/cpp/export.h"

namespace gpudict::client {

// `runs`, of which there is at least one, have the same types, no nulls, and the order of Sort.
// Of equal keys, those of earlier runs come first.
Entries MergeSorted(std::span<const Entries> runs, bool descending);

}  // namespace gpudict::client
