// The backup reader. The input is a backup file.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/log/globals.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/backup.h"
#include "client/cpp/wire.h"
#include "tests/fuzz/target.h"

namespace gpudict::fuzz {
namespace {

using client::Column;
using client::Element;

constexpr std::string_view kFileHeader("gpudict-bkup\1\0\0\0", 16);

struct RecordHeader {
  uint32_t size;
  uint32_t checksum;
};

// Otherwise no changed record would get as far as being parsed.
void MendChecksums(std::string& file) {
  absl::crc32c_t checksum{0};
  RecordHeader header{};
  for (size_t at = kFileHeader.size(); at + sizeof(header) <= file.size();
       at += sizeof(header) + header.size) {
    std::memcpy(&header, &file[at], sizeof(header));
    checksum = absl::ExtendCrc32c(checksum, file.substr(at, sizeof(header.size)) +
                                                file.substr(at + sizeof(header), header.size));
    header.checksum = static_cast<uint32_t>(checksum);
    std::memcpy(&file[at], &header, sizeof(header));
  }
}

std::string Record(const v1::ExportResponse& message) {
  const RecordHeader header{static_cast<uint32_t>(message.ByteSizeLong())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) +
         message.SerializeAsString();
}

std::string Records(const std::string& name, const client::Spec& spec,
                    const client::Entries& entries) {
  v1::ExportResponse header;
  *header.mutable_info() =
      client::ToWire(client::Info{.name = name, .spec = spec, .size = entries.keys.rows()});
  header.set_rows(entries.keys.rows());
  client::Loan loan;
  v1::ExportResponse rows;
  client::SetEntries(entries, loan, rows);
  return Record(header) + Record(rows);
}

}  // namespace

bool Decode(std::string_view input) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  std::string bytes(input);
  MendChecksums(bytes);
  const int file = memfd_create("backup", MFD_CLOEXEC);
  Require(std::cmp_equal(write(file, bytes.data(), bytes.size()), bytes.size()), "setup");
  const absl::Status status = client::VerifyBackup(absl::StrCat("/proc/self/fd/", file)).status();
  close(file);
  Require(status.ok() || absl::IsDataLoss(status) || absl::IsInvalidArgument(status) ||
              absl::IsFailedPrecondition(status),
          "a refusal blames the file");
  return status.ok();
}

std::vector<std::string> Seeds() {
  const Column strings = Column::OfStrings({"", "é", "abc"});
  const Column numbers = Column::Of<int64_t>({0, 1, 5});
  const client::Type text{Element::kString};
  const client::Type number{Element::kInt64};
  const std::string set = Records("set", {text}, {strings});
  const std::string encoder =
      Records("encoder", {text, number, {{.next_code = 6}}}, {strings, numbers});
  const std::string vectors = Records("vectors", {number, {{Element::kFloat32, 2}}},
                                      {numbers, Column::Of<float>({1, 2, 3, 4, 5, 6}, 2)});
  const std::string end = Record({});
  return {absl::StrCat(kFileHeader, set, encoder, end), absl::StrCat(kFileHeader, vectors, end)};
}

}  // namespace gpudict::fuzz
