// Columns of a batch as one column for the server, and the reply as columns again.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/files/batch.h"
#include "client/cli/types/lists.h"
#include "client/cli/types/type_name.h"
#include "client/cpp/column.h"

namespace gpudict::cli {

// The names of one column, or of the parts of a composite key.
using Selection = std::vector<std::string>;

class Request {
 public:
  // Row by row, then selection by selection, then element by element within a list. Lists stay
  // whole if `type` is a vector.
  static absl::StatusOr<Request> Of(const Batch& batch, const std::vector<Selection>& selections,
                                    const Type& type, bool cast);

  const client::Column& column() const { return column_; }
  // `status`, which may name a row of column(), naming the batch's row and column.
  absl::Status Blame(const absl::Status& status) const;
  template <typename T>
  absl::StatusOr<T> Blame(absl::StatusOr<T> result) const {
    if (result.ok()) return result;
    return Blame(result.status());
  }

  // A column for each selection, of the rows of `reply` that answer it.
  std::vector<client::Column> Split(const client::Column& reply) const;
  const Nesting& nesting(size_t selection) const { return nestings_[selection]; }

 private:
  void Interleave(const std::vector<client::Column>& columns, int64_t rows);

  client::Column column_;
  std::vector<std::string> labels_;
  std::vector<Nesting> nestings_;
  // With several selections, the one that each row of `column_` came from.
  std::vector<uint16_t> sources_;
};

// The rows of `column` for which neither it nor `other`, if that exists, is null.
client::Column WithoutNulls(const client::Column& column, const client::Column& other = {});

}  // namespace gpudict::cli
