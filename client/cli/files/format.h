// The kinds of file, and how to tell them apart.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudict::cli {

enum class Format { kCsv, kTsv, kLines, kParquet, kArrow, kArrowStream, kOrc };

constexpr bool IsText(Format format) { return format <= Format::kLines; }

// The values of --format and --output-format.
std::vector<std::string> FormatNames();
std::optional<Format> FormatNamed(std::string_view name);
// Such as ".csv".
std::string_view ExtensionOf(Format format);

// What a file's name says: "a.csv.gz" is CSV, compressed with "gzip".
struct FileName {
  explicit FileName(const std::filesystem::path& path);

  std::optional<Format> format;
  // Arrow's name for the codec; empty for none.
  std::string_view codec;
  // The path without the extensions that gave the above.
  std::filesystem::path stem;
};

// What a file's first bytes say. Text says nothing.
inline constexpr int kMagicBytes = 10;
std::optional<Format> FormatByMagic(std::string_view head);
std::string_view CodecByMagic(std::string_view head);

}  // namespace gpudict::cli
