// The framing of a backup file: a header, checksummed records, and an end mark.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"

namespace gpudict::client {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Writes beside `path`, which changes only in Commit.
class RecordWriter {
 public:
  static absl::StatusOr<std::unique_ptr<RecordWriter>> Create(const std::filesystem::path& path);
  ~RecordWriter();

  // `payload` is not empty.
  absl::Status Write(std::string_view payload);
  absl::Status Commit();

 private:
  RecordWriter() = default;
  absl::Status Put(std::string_view bytes);
  absl::Status Failure() const;

  std::filesystem::path path_;
  // Empty unless there is a file to remove.
  std::string temporary_;
  File file_;
  absl::crc32c_t checksum_{0};
};

class RecordReader {
 public:
  static absl::StatusOr<RecordReader> Open(const std::filesystem::path& path);

  // The next payload, valid until the next call, or nullopt at the end mark.
  absl::StatusOr<std::optional<std::string_view>> Next();
  // DATA_LOSS, naming the file and the place of the last record.
  absl::Status Damaged(std::string_view what) const;

 private:
  RecordReader() = default;
  absl::Status Get(void* bytes, size_t size);

  std::string path_;
  File file_;
  std::string payload_;
  int64_t record_start_ = 0;
  absl::crc32c_t checksum_{0};
};

}  // namespace gpudict::client
