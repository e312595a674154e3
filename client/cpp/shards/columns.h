// Taking packed columns apart by shard, and putting them together again.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/shards/routing.h"

namespace gpudict::client::shards {

// A part for each shard.
std::vector<v1::Column> Scatter(const Packed& column, const Routing& routing);

// The reverse, for parts that have the rows of `routing` and, if any, one type. Rows of a fixed
// width go in `room` if they fit, and the result views it.
v1::Column Interleave(std::span<const Packed> parts, const Routing& routing,
                      std::span<char> room = {});
// The same for bits. A part that is empty has only ones.
std::string InterleaveBits(std::span<const std::string_view> parts, const Routing& routing);

// The rows at `places`, in any order, from parts of one type.
v1::Column Gather(std::span<const Column> parts, std::span<const Place> places);

}  // namespace gpudict::client::shards
