// Reads one file, a batch at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/files/batch.h"
#include "client/cli/shell/console.h"

namespace gpudict::cli {

// The flags that say how files are read, and what the job wants from them.
struct ReadOptions {
  std::string format;
  std::string delimiter;
  bool header = false;
  bool no_header = false;
  std::optional<uint64_t> skip_lines;
  bool trim = false;
  bool no_quotes = false;
  bool decimal_comma = false;

  // The columns that the user named. They also show which line of a text file is its header.
  std::vector<std::string> columns;
  // The job needs no other columns.
  bool only_those = false;
};

class Reader {
 public:
  virtual ~Reader() = default;
  // The first call gives a batch, even if the file has no rows. The end is nullopt.
  virtual absl::StatusOr<std::optional<Batch>> Next() = 0;
};

using ReaderOr = absl::StatusOr<std::unique_ptr<Reader>>;

ReaderOr ReadText(Origin origin, std::shared_ptr<arrow::io::InputStream> stream,
                  const ReadOptions& options, Console& console);
ReaderOr ReadArrowStream(Origin origin, const std::shared_ptr<arrow::io::InputStream>& stream);
// These seek, so they need a real file.
ReaderOr ReadArrowFile(Origin origin, const std::string& path);
ReaderOr ReadParquet(Origin origin, const std::string& path, const ReadOptions& options);
ReaderOr ReadOrc(Origin origin, const std::string& path, const ReadOptions& options);

// The base of readers whose files have rows but no lines.
class TableReader : public Reader {
 public:
  absl::StatusOr<std::optional<Batch>> Next() final;

 protected:
  TableReader(Origin origin, std::shared_ptr<arrow::Schema> schema,
              std::optional<int64_t> total_rows);
  // Null at the end.
  virtual absl::StatusOr<std::shared_ptr<arrow::RecordBatch>> NextRows() = 0;

 private:
  const std::shared_ptr<const Origin> origin_;
  const std::shared_ptr<arrow::Schema> schema_;
  const std::optional<int64_t> total_rows_;
  int64_t rows_read_ = 0;
  bool started_ = false;
};

// Which of `names` to read. Empty stands for all.
std::vector<int> ColumnsToRead(const std::vector<std::string>& names, const ReadOptions& options);
// How many rows like those of `sample` make a batch.
int64_t RowsInBatch(const std::shared_ptr<arrow::RecordBatch>& sample);

}  // namespace gpudict::cli
