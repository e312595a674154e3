// The mapping between Arrow's types and a dictionary's, which docs/types.md defines.
#pragma once

#include <vector>

#include "client/cli/types/arrays.h"
#include "client/cli/types/convert.h"
#include "client/cli/types/type_name.h"
#include "client/cpp/column.h"

namespace gpudict::cli {

// The type that holds the keys in all of `columns`, or in their lists.
absl::StatusOr<Type> KeyTypeFor(const std::vector<ArrayPtr>& columns);
// Lists are vectors, as long as the first of them.
absl::StatusOr<Type> ValueTypeFor(const ArrayPtr& column);

// The Arrow type in which rows of `type` are written to files.
TypePtr ArrowTypeOf(const Type& type);

// Converts `array` to `type`, and lays it out as the server stores it.
absl::StatusOr<client::Column> ToColumn(const ArrayPtr& array, const Type& type,
                                        const Conversion& conversion = {});
// Gives an array of ArrowTypeOf(type).
absl::StatusOr<ArrayPtr> ToArray(const client::Column& column, const Type& type);

}  // namespace gpudict::cli
