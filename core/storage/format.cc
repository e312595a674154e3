#include "core/storage/format.h"

#include <array>
#include <cstddef>

#include "absl/crc/crc32c.h"
#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gpudict::storage {
namespace {

constexpr std::array<char, 8> kMagic = {'g', 'p', 'u', 'd', 'i', 'c', 't', '\0'};

struct [[gnu::packed]] StoredHeader {
  std::array<char, 8> magic;
  uint32_t version;
  FileKind kind;
  uint64_t store_id;
  uint64_t first_position;
  uint64_t synced_size;
  uint64_t nonce;
  uint32_t checksum;
};
static_assert(sizeof(StoredHeader) == kHeaderSize);

uint32_t Checksum(const StoredHeader& stored) {
  return static_cast<uint32_t>(
      absl::ComputeCrc32c(BytesOf(stored).substr(0, offsetof(StoredHeader, checksum))));
}

}  // namespace

uint64_t NewId() {
  absl::BitGen random;
  return absl::Uniform<uint64_t>(random) | 1;
}

absl::Status WriteHeader(File& file, const FileHeader& header) {
  StoredHeader stored{kMagic,          kFormatVersion,        header.kind,
                      header.store_id, header.first_position, header.synced_size,
                      header.nonce};
  stored.checksum = Checksum(stored);
  return file.Write(0, absl::Cord(BytesOf(stored)));
}

absl::StatusOr<FileHeader> ReadHeader(File& file, std::string_view path) {
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  if (size < kHeaderSize) return Damaged(path, "is cut short within its header");
  StoredHeader stored;
  GPUDICT_RETURN_IF_ERROR(file.Read(0, {reinterpret_cast<char*>(&stored), sizeof(stored)}));

  if (stored.magic != kMagic) return Damaged(path, "does not start as a gpudict file does");
  // Before the checksum, which a later format may keep elsewhere.
  if (stored.version > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, " has format version ", uint32_t{stored.version}, " and this gpudict reads version ",
        kFormatVersion, ". Nothing was changed. Run the newer gpudict that wrote it"));
  }
  if (stored.checksum != Checksum(stored) || stored.synced_size < kHeaderSize) {
    return Damaged(path, "has a damaged header");
  }
  if (size < stored.synced_size) {
    return Damaged(path, absl::StrCat("is cut short: it has ", size, " of its ",
                                      uint64_t{stored.synced_size}, " bytes"));
  }
  return FileHeader{stored.kind, stored.store_id, stored.first_position, stored.synced_size,
                    stored.nonce};
}

uint32_t Frame::Checksum(uint64_t first_position) const {
  const std::array<uint64_t, 4> prefix = {first_position, offset, header.size_and_flag,
                                          header.nonce};
  absl::crc32c_t checksum = absl::ComputeCrc32c(BytesOf(prefix));
  for (const std::string_view chunk : payload.Chunks()) {
    checksum = absl::ExtendCrc32c(checksum, chunk);
  }
  return static_cast<uint32_t>(checksum);
}

absl::Status Damaged(std::string_view path, std::string_view fault) {
  return absl::DataLossError(
      absl::StrCat(path, " ", fault,
                   ". Nothing was changed. Put back an intact copy, or restore a backup into a "
                   "new data directory"));
}

}  // namespace gpudict::storage
