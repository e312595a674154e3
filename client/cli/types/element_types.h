// Arrow arrays and the client's columns as views of each other, with no conversion.
#pragma once

#include <optional>
#include <string>

#include "client/cli/types/arrays.h"
#include "client/cpp/column.h"

namespace gpudict::cli {

// The Arrow type whose buffers are laid out as `element` is on the wire.
TypePtr ArrowTypeOf(client::Element element);
// The inverse, for numbers.
std::optional<client::Element> NumberIn(const TypePtr& type);
// Our name for an Arrow type, or Arrow's if we have none.
std::string NameOf(const TypePtr& type);

// `array` is of ArrowTypeOf(element).
client::Column AsColumn(const ArrayPtr& array, client::Element element);
// `column` is not of vectors.
ArrayPtr AsArray(const client::Column& column);
std::shared_ptr<arrow::Buffer> ValidityOf(const client::Column& column);

}  // namespace gpudict::cli
