// Keys with their values, on their way into a dictionary.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/jobs/request.h"
#include "client/cpp/dictionary.h"

namespace gpudict::cli {

// A request for the keys and, unless `value` is empty, one for the values. Refuses the rows that
// the server would, nulls aside, so that a file can be checked before any of it is stored.
absl::StatusOr<std::vector<Request>> EntriesOf(const Batch& batch, const Selection& key,
                                               const Selection& value, const client::Spec& spec,
                                               bool cast);
absl::Status RefuseNulls(const Request& request, std::string_view remedy);

// The values of --mode.
std::vector<std::string> StoreModes();
// Gives the number of new keys. The mode "count" adds 1 for each key, and takes no values.
absl::StatusOr<uint64_t> Store(const client::Dictionary& dictionary, std::string_view mode,
                               const client::Column& keys, const client::Column& values = {});

}  // namespace gpudict::cli
