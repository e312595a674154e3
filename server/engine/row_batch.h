// Runs calls of one operation on one dictionary as one launch.
#pragma once

#include <span>

#include "server/engine/call.h"

namespace gpudict::server {

// Sets each call's outcome. It is as if they ran one by one: a call that is refused changes nothing
// and does no harm to the others.
void RunRowBatch(Database& database, const Meter& meter, std::span<Call* const> calls);

}  // namespace gpudict::server
