// Takes the elements out of lists, nested to any depth, and puts others in their places.
#pragma once

#include <cstdint>
#include <vector>

#include "client/cli/types/arrays.h"

namespace gpudict::cli {

bool IsList(const TypePtr& type);
// The type of the innermost elements; `type` itself if it is not a list.
TypePtr LeafOf(const TypePtr& type);
// `field` with nulls allowed in it and in its lists.
FieldPtr Nullable(const FieldPtr& field);

// One level of lists.
struct Lists {
  static absl::StatusOr<Lists> Of(const ArrayPtr& array);
  // Lists of the same lengths that hold `contents`, and are the same kind of list as `like`.
  absl::StatusOr<ArrayPtr> Refill(const ArrayPtr& contents, const TypePtr& like) const;
  int64_t RowOf(int64_t element) const;

  ArrayPtr array;
  // Row i has elements offsets[i] to offsets[i + 1]. A null row has none.
  std::vector<int64_t> offsets;
  ArrayPtr elements;
};

// Every level. A column that is not of lists has none, and is its own leaves.
class Nesting {
 public:
  static absl::StatusOr<Nesting> Of(const ArrayPtr& column);
  // Leaves any lists whole.
  explicit Nesting(ArrayPtr column) : leaves_(std::move(column)) {}

  bool has_lists() const { return !levels_.empty(); }
  const ArrayPtr& leaves() const { return leaves_; }
  // Row i has leaves FirstLeaf(i) to FirstLeaf(i + 1).
  int64_t FirstLeaf(int64_t row) const;
  // `status`, which may name a leaf, naming that leaf's row.
  absl::Status InRows(const absl::Status& status) const;
  // The column with other leaves. The kinds of list are those of `like`, if it is given.
  absl::StatusOr<ArrayPtr> Refill(ArrayPtr leaves, TypePtr like = nullptr) const;

 private:
  std::vector<Lists> levels_;
  ArrayPtr leaves_;
};

}  // namespace gpudict::cli
