#include "client/cpp/record_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gpudict::client {
namespace {

constexpr std::string_view kMagic = "gpudict-bkup";
constexpr uint32_t kVersion = 1;
// Bounds what a damaged length can make a reader allocate.
constexpr uint32_t kMaxPayload = 16 << 20;

std::string_view BytesOf(const uint32_t& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

absl::crc32c_t Extend(absl::crc32c_t checksum, std::string_view payload) {
  const auto size = static_cast<uint32_t>(payload.size());
  return absl::ExtendCrc32c(absl::ExtendCrc32c(checksum, BytesOf(size)), payload);
}

absl::Status CannotRead(std::string_view path) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", path));
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordWriter>> RecordWriter::Create(
    const std::filesystem::path& path) {
  std::unique_ptr<RecordWriter> writer(new RecordWriter);
  // Through any link, so that the rename replaces the file and not the link.
  std::error_code error;
  writer->path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  const std::filesystem::file_status present = std::filesystem::status(writer->path_, error);
  if (!writer->path_.has_filename() || (exists(present) && !is_regular_file(present))) {
    return absl::InvalidArgumentError(absl::StrCat("cannot write a backup to \"", path.string(),
                                                   "\"; give the path of an ordinary file"));
  }
  std::string temporary = writer->path_.parent_path() / ".gpudict-backup-XXXXXX";
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) return writer->Failure();
  writer->temporary_ = temporary;
  writer->file_.reset(fdopen(descriptor, "wb"));
  if (!writer->file_) return writer->Failure();
  GPUDICT_RETURN_IF_ERROR(writer->Put(absl::StrCat(kMagic, BytesOf(kVersion))));
  return writer;
}

RecordWriter::~RecordWriter() {
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

absl::Status RecordWriter::Write(std::string_view payload) {
  if (payload.size() > kMaxPayload)
    return absl::InternalError("a piece of the export is too large for a backup record");
  checksum_ = Extend(checksum_, payload);
  GPUDICT_RETURN_IF_ERROR(
      Put(absl::StrCat(BytesOf(payload.size()), BytesOf(static_cast<uint32_t>(checksum_)))));
  return Put(payload);
}

absl::Status RecordWriter::Commit() {
  GPUDICT_RETURN_IF_ERROR(Write(""));
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::fclose(file_.release()) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  temporary_.clear();
  const File folder(std::fopen(path_.parent_path().c_str(), "re"));
  return folder && fsync(fileno(folder.get())) == 0 ? absl::OkStatus() : Failure();
}

absl::Status RecordWriter::Put(std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() ? absl::OkStatus()
                                                                                 : Failure();
}

absl::Status RecordWriter::Failure() const {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", path_.native()));
}

absl::StatusOr<RecordReader> RecordReader::Open(const std::filesystem::path& path) {
  RecordReader reader;
  reader.path_ = path;
  reader.file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!reader.file_) return CannotRead(reader.path_);
  std::array<char, kMagic.size()> magic{};
  GPUDICT_RETURN_IF_ERROR(reader.Get(magic.data(), magic.size()));
  if (std::string_view(magic.data(), magic.size()) != kMagic) {
    return absl::InvalidArgumentError(absl::StrCat(
        reader.path_, " is not a gpudict backup; if it is compressed, unpack it first"));
  }
  uint32_t version = 0;
  GPUDICT_RETURN_IF_ERROR(reader.Get(&version, sizeof(version)));
  if (version != kVersion) {
    return absl::FailedPreconditionError(absl::StrCat(reader.path_, " has backup format ", version,
                                                      " and this program reads format ", kVersion,
                                                      "; use a newer gpudict"));
  }
  return reader;
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::Next() {
  record_start_ = ftello(file_.get());
  struct {
    uint32_t size;
    uint32_t checksum;
  } header{};
  GPUDICT_RETURN_IF_ERROR(Get(&header, sizeof(header)));
  if (header.size > kMaxPayload) return Damaged("a record has an impossible length");
  payload_.resize(header.size);
  GPUDICT_RETURN_IF_ERROR(Get(payload_.data(), payload_.size()));
  checksum_ = Extend(checksum_, payload_);
  if (static_cast<uint32_t>(checksum_) != header.checksum)
    return Damaged("a checksum does not match");
  if (!payload_.empty()) return std::string_view(payload_);
  if (std::fgetc(file_.get()) != EOF) return Damaged("there are bytes after the end mark");
  return std::nullopt;
}

absl::Status RecordReader::Damaged(std::string_view what) const {
  return absl::DataLossError(absl::StrCat("the backup ", path_, " is damaged near byte ",
                                          record_start_, ": ", what, "; use another copy"));
}

absl::Status RecordReader::Get(void* bytes, size_t size) {
  if (std::fread(bytes, 1, size, file_.get()) == size) return absl::OkStatus();
  return std::ferror(file_.get()) != 0 ? CannotRead(path_) : Damaged("it ends early");
}

}  // namespace gpudict::client
