// Which shard holds a key or a code. Stored data depends on this; docs/shards.md defines it.
#pragma once

#include <cstdint>
#include <string_view>

#include "client/cpp/column.h"

namespace gpudict::client::shards {

// A shard's index.
using Owner = uint8_t;

// The bytes that tell a key from all others: its own, or for any NaN those of the usual one.
std::string_view IdentityOf(const Column& keys, uint64_t row);

uint64_t HashOf(std::string_view identity);

// These write an owner for each row, by its bytes even if it is null.
void PlaceKeys(const Column& keys, uint32_t shards, Owner* owners);
// The shard that would have assigned each code. An imported code lies with its key instead.
void PlaceCodes(const Column& codes, uint32_t shards, Owner* owners);

}  // namespace gpudict::client::shards
