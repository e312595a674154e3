// What makes Import safe, given that a code's shard cannot be told from the code.
#pragma once

#include "client/cpp/shards/parts.h"
#include "client/cpp/shards/split_call.h"

namespace gpudict::client::shards {

// Finds beforehand whatever any shard would refuse, and codes that another shard has. Then has
// every shard raise its next code past those of the import.
Task<> PrepareImport(Call& call, const Parts& parts, SplitCall& import);

// Once every shard has applied it. Two imports at once can both pass the checks above with one
// code. At least the one that ends last then fails here.
Task<> CheckImported(Call& call, const Parts& before, const SplitCall& import);

}  // namespace gpudict::client::shards
