#include "client/cpp/column_builder.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

namespace gpudict::client {
namespace {

// Faulting in a large result a small page at a time costs more than copying it.
void PreferHugePages(void* buffer, size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, buffer, size) != nullptr) {
    madvise(buffer, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace

ColumnBuilder::ColumnBuilder(Element element, uint32_t dimension)
    : element_(element),
      dimension_(dimension),
      row_width_(WidthOf(element) * std::max(dimension, 1U)) {
  if (IsVariableWidth(element)) offsets_.push_back(0);
}

void ColumnBuilder::Reserve(uint64_t rows) {
  data_.reserve(rows * row_width_);
  PreferHugePages(data_.data(), data_.capacity());
  if (IsVariableWidth(element_)) offsets_.reserve(rows + 1);
}

void ColumnBuilder::Append(std::string_view bytes) {
  data_.append(bytes);
  if (IsVariableWidth(element_)) {
    offsets_.push_back(static_cast<int64_t>(data_.size()));
  } else if (bytes.size() != row_width_) {
    std::abort();
  }
  ++rows_;
}

void ColumnBuilder::Append(const Column& column) {
  AppendOffsetsAndValidity(column.layout());
  data_.append(column.bytes());
}

void ColumnBuilder::Append(const Column::Layout& layout, const absl::Cord& data) {
  AppendOffsetsAndValidity(layout);
  for (const std::string_view chunk : data.Chunks()) data_.append(chunk);
}

void ColumnBuilder::AppendNull() {
  ExtendValidity();
  validity_.Append(false);
  data_.append(row_width_, '\0');
  if (IsVariableWidth(element_)) offsets_.push_back(offsets_.back());
  ++rows_;
}

void ColumnBuilder::AppendOffsetsAndValidity(const Column::Layout& layout) {
  if (layout.element != element_ || layout.dimension != dimension_) std::abort();
  if (layout.rows == 0) return;
  if (IsVariableWidth(element_)) {
    const int64_t shift = offsets_.back() - layout.offsets[0];
    const auto added =
        offsets_.insert(offsets_.end(), layout.offsets + 1, layout.offsets + 1 + layout.rows);
    std::for_each(added, offsets_.end(), [shift](int64_t& offset) { offset += shift; });
  }
  if (layout.validity != nullptr) {
    ExtendValidity();
    validity_.Append(layout.validity, layout.validity_offset, layout.rows);
  }
  rows_ += layout.rows;
}

Column ColumnBuilder::Finish() && {
  const bool nullable = validity_.size() > 0;
  if (nullable) ExtendValidity();
  const auto owner = std::make_shared<const ColumnBuilder>(std::move(*this));
  return Column({.element = owner->element_,
                 .dimension = owner->dimension_,
                 .rows = owner->rows_,
                 .data = owner->data_.data(),
                 .offsets = owner->offsets_.data(),
                 .validity = nullable ? owner->validity_.data() : nullptr},
                owner);
}

}  // namespace gpudict::client
