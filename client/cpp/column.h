// Rows of one type in Apache Arrow's buffer layout.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/bitmap.h"
#include "client/cpp/type.h"

namespace gpudict::client {

// Immutable and cheap to copy: copies and slices share the buffers. A default Column stands for
// "no column", such as the values of a set.
class Column {
 public:
  struct Layout {
    Element element = Element::kNone;
    uint32_t dimension = 0;
    uint64_t rows = 0;
    // Fixed width: the first row. Strings and binaries: what `offsets` count from.
    const void* data = nullptr;
    // Strings and binaries: `rows` + 1 rising positions in `data`, which need not start at 0.
    const int64_t* offsets = nullptr;
    // Null if no row is. Otherwise bit `validity_offset` + i, lowest first, is 0 if row i is null.
    const uint8_t* validity = nullptr;
    uint64_t validity_offset = 0;
  };

  Column() = default;
  // Does not copy. The buffers must outlive the column, unless `owner` keeps them alive.
  explicit Column(const Layout& layout, std::shared_ptr<const void> owner = nullptr)
      : layout_(layout), owner_(std::move(owner)) {}

  // Views the caller's numbers, which must outlive the column. Vectors are given flattened; a
  // count that `dimension` does not divide is refused by the call that the column is passed to.
  template <std::ranges::contiguous_range Range>
    requires Number<std::ranges::range_value_t<Range>> && std::ranges::borrowed_range<Range>
  static Column View(Range&& numbers, uint32_t dimension = 0) {
    return OfNumbers(kElementOf<std::ranges::range_value_t<Range>>, dimension,
                     std::ranges::data(numbers), std::ranges::size(numbers), nullptr);
  }
  // The same, but owns the numbers.
  template <Number T>
  static Column Of(std::vector<T> numbers, uint32_t dimension = 0) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(numbers));
    return OfNumbers(kElementOf<T>, dimension, owner->data(), owner->size(), owner);
  }
  // Copies the strings. `element` is kString or kBinary.
  static Column OfStrings(const std::vector<std::string>& strings,
                          Element element = Element::kString);

  // Both of these abort if given a row that the column lacks.
  Column Slice(uint64_t first, uint64_t rows) const;
  // The same rows, with the listed ones null as well.
  Column WithNulls(const std::vector<uint64_t>& null_rows) const;

  // The buffers stay valid while this column, or a copy of it, exists.
  const Layout& layout() const { return layout_; }
  bool exists() const { return layout_.element != Element::kNone; }
  Element element() const { return layout_.element; }
  uint32_t dimension() const { return layout_.dimension; }
  uint64_t rows() const { return layout_.rows; }
  // Bytes a row; 0 for strings and binaries.
  size_t row_width() const;
  // Not OK if the column was made from numbers that do not fill whole vectors.
  absl::Status status() const;

  bool is_null(uint64_t row) const {
    return layout_.validity != nullptr && !BitAt(layout_.validity, layout_.validity_offset + row);
  }
  uint64_t CountNulls() const;
  // The bytes of one row of any type, or of all rows.
  std::string_view bytes(uint64_t row) const;
  std::string_view bytes() const;
  // Every number, vectors flattened, null rows holding fillers. Aborts unless T is the element.
  template <Number T>
  std::span<const T> numbers() const {
    if (element() != kElementOf<T>) std::abort();
    return {static_cast<const T*>(layout_.data), bytes().size() / sizeof(T)};
  }
  // One row of a column of scalars.
  template <Number T>
  std::optional<T> Get(uint64_t row) const {
    return is_null(row) ? std::nullopt : std::optional(numbers<T>()[row]);
  }
  std::optional<std::string_view> GetString(uint64_t row) const {
    return is_null(row) ? std::nullopt : std::optional(bytes(row));
  }

 private:
  static Column OfNumbers(Element element, uint32_t dimension, const void* data, uint64_t count,
                          std::shared_ptr<const void> owner);

  Layout layout_;
  std::shared_ptr<const void> owner_;
  bool ragged_ = false;
};

// `column` as another physical type, where no value changes: between numeric types, and between
// string, binary and id128. Otherwise TYPE_MISMATCH, naming the row. Shares buffers where it can.
absl::StatusOr<Column> Convert(const Column& column, const Type& type);

}  // namespace gpudict::client
