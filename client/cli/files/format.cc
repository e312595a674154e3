#include "client/cli/files/format.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace gpudict::cli {
namespace {

using namespace std::string_view_literals;

struct FormatTraits {
  Format format;
  std::string_view name;
  std::string_view extension;
  std::string_view magic;
};

// The first row of a format has its usual extension.
constexpr FormatTraits kFormats[] = {
    {Format::kCsv, "csv", ".csv"},
    {Format::kTsv, "tsv", ".tsv"},
    {Format::kLines, "lines", ".txt"},
    {Format::kParquet, "parquet", ".parquet", "PAR1\x15"},
    {Format::kArrow, "arrow", ".arrow", "ARROW1\0\0"sv},
    {Format::kArrowStream, "arrow-stream", ".arrows", "\xFF\xFF\xFF\xFF"},
    {Format::kOrc, "orc", ".orc", "ORC"},
    {Format::kTsv, "", ".tab"},
    {Format::kParquet, "", ".pq"},
    {Format::kArrow, "", ".feather"},
    {Format::kArrow, "", ".ipc"},
};

struct CodecTraits {
  std::string_view name;
  std::string_view extension;
  std::string_view magic;
};

constexpr CodecTraits kCodecs[] = {{"gzip", ".gz", "\x1F\x8B"},
                                   {"zstd", ".zst", "\x28\xB5\x2F\xFD"},
                                   {"lz4", ".lz4", "\x04\x22\x4D\x18"},
                                   {"bz2", ".bz2", "BZh91AY&SY"}};

// The row of `table` for the last extension of `path`, which is then removed. Or null.
template <typename Traits, size_t kRows>
const Traits* TakeExtension(const Traits (&table)[kRows], std::filesystem::path& path) {
  const Traits* row = std::ranges::find(table, absl::AsciiStrToLower(path.extension().string()),
                                        &Traits::extension);
  if (row == std::end(table)) return nullptr;
  path.replace_extension();
  return row;
}

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const FormatTraits& traits : kFormats) {
    if (!traits.name.empty()) names.emplace_back(traits.name);
  }
  return names;
}

std::optional<Format> FormatNamed(std::string_view name) {
  const auto* traits = std::ranges::find(kFormats, name, &FormatTraits::name);
  if (name.empty() || traits == std::end(kFormats)) return std::nullopt;
  return traits->format;
}

std::string_view ExtensionOf(Format format) {
  return std::ranges::find(kFormats, format, &FormatTraits::format)->extension;
}

FileName::FileName(const std::filesystem::path& path) : stem(path) {
  if (const auto* traits = TakeExtension(kCodecs, stem)) codec = traits->name;
  if (const auto* traits = TakeExtension(kFormats, stem)) format = traits->format;
}

std::optional<Format> FormatByMagic(std::string_view head) {
  // ORC's magic is plain letters, with which a text such as "ORCID,name" can begin.
  const bool is_text = std::ranges::none_of(
      head, [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); });
  for (const FormatTraits& traits : kFormats) {
    if (traits.format == Format::kOrc && is_text) continue;
    if (!traits.magic.empty() && head.starts_with(traits.magic)) return traits.format;
  }
  return std::nullopt;
}

std::string_view CodecByMagic(std::string_view head) {
  const auto* codec = std::ranges::find_if(
      kCodecs, [&](const CodecTraits& traits) { return head.starts_with(traits.magic); });
  return codec == std::end(kCodecs) ? "" : codec->name;
}

}  // namespace gpudict::cli
