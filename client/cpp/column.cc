#include "client/cpp/column.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/column_builder.h"
#include "client/cpp/error.h"

namespace gpudict::client {

static_assert(std::endian::native == std::endian::little, "Buffers go on the wire as they are");

Column Column::OfNumbers(Element element, uint32_t dimension, const void* data, uint64_t count,
                         std::shared_ptr<const void> owner) {
  const uint64_t per_row = std::max(dimension, 1U);
  Column column({.element = element, .dimension = dimension, .rows = count / per_row, .data = data},
                std::move(owner));
  column.ragged_ = count % per_row != 0;
  return column;
}

Column Column::OfStrings(const std::vector<std::string>& strings, Element element) {
  ColumnBuilder builder(element);
  builder.Reserve(strings.size());
  for (const std::string& string : strings) builder.Append(string);
  return std::move(builder).Finish();
}

Column Column::Slice(uint64_t first, uint64_t rows) const {
  if (!exists()) return {};
  if (first > layout_.rows || rows > layout_.rows - first) std::abort();
  Column slice = *this;
  slice.layout_.rows = rows;
  slice.layout_.validity_offset += first;
  if (IsVariableWidth(element())) {
    slice.layout_.offsets += first;
  } else {
    slice.layout_.data = static_cast<const char*>(layout_.data) + first * row_width();
  }
  return slice;
}

Column Column::WithNulls(const std::vector<uint64_t>& null_rows) const {
  struct Owner {
    std::shared_ptr<const void> others;
    Bitmap validity;
  };
  auto owner = std::make_shared<Owner>(Owner{.others = owner_});
  owner->validity.Append(layout_.validity, layout_.validity_offset, rows());
  for (const uint64_t row : null_rows) {
    if (row >= rows()) std::abort();
    owner->validity.Reset(row);
  }
  Column column = *this;
  column.layout_.validity = owner->validity.data();
  column.layout_.validity_offset = 0;
  column.owner_ = std::move(owner);
  return column;
}

size_t Column::row_width() const { return WidthOf(element()) * std::max(dimension(), 1U); }

absl::Status Column::status() const {
  if (!ragged_) return absl::OkStatus();
  return InvalidInput(ErrorReason::kMalformedColumn,
                      absl::StrCat("the numbers do not fill whole vectors of ", dimension(),
                                   "; give a multiple of that many"));
}

uint64_t Column::CountNulls() const {
  if (layout_.validity == nullptr) return 0;
  Bitmap aligned;
  aligned.Append(layout_.validity, layout_.validity_offset, rows());
  uint64_t nulls = rows();
  for (const char byte : aligned.bytes()) nulls -= std::popcount(static_cast<uint8_t>(byte));
  return nulls;
}

std::string_view Column::bytes(uint64_t row) const {
  const auto* data = static_cast<const char*>(layout_.data);
  if (IsVariableWidth(element()))
    return {data + layout_.offsets[row], data + layout_.offsets[row + 1]};
  const size_t width = row_width();
  return {data + row * width, width};
}

std::string_view Column::bytes() const {
  const auto* data = static_cast<const char*>(layout_.data);
  if (rows() == 0) return {};
  if (IsVariableWidth(element()))
    return {data + layout_.offsets[0], data + layout_.offsets[rows()]};
  return {data, rows() * row_width()};
}

}  // namespace gpudict::client
