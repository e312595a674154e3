#include "client/cli/files/scan.h"

#include <algorithm>

namespace gpudict::cli {
namespace {

Format ChooseFormat(const InputFile& file, std::string_view head, const ReadOptions& options) {
  const std::optional<Format> by_name = FileName(file.path).format;
  const std::optional<Format> by_magic = FormatByMagic(head);
  const std::optional<Format> asked = FormatNamed(options.format);
  // Arrow's two formats go by one name as often as not.
  if (by_magic && (!asked || asked == Format::kArrow)) return *by_magic;
  if (asked) return *asked;
  if (by_name && by_name != Format::kLines) return *by_name;
  // A .txt file or a pipe is one key a line, unless the command line speaks of a table.
  const auto is_the_line = [&](const std::string& wanted) {
    return by_name && (wanted == "key" || wanted == "1");
  };
  const bool is_table = !options.delimiter.empty() || options.columns.size() > 1 ||
                        !std::ranges::all_of(options.columns, is_the_line) ||
                        (!by_name && (head.starts_with("key,") || head.starts_with("key.")));
  return is_table ? Format::kCsv : Format::kLines;
}

}  // namespace

Scan::Scan(const Inputs& inputs, ReadOptions options, Console& console)
    : files_(inputs.files), options_(std::move(options)), console_(&console) {
  for (const InputFile& file : files_) {
    total_bytes_ =
        total_bytes_ && file.size ? std::optional(*total_bytes_ + *file.size) : std::nullopt;
  }
}

absl::StatusOr<Scan> Scan::Open(const Inputs& inputs, const ReadOptions& options,
                                Console& console) {
  Scan scan(inputs, options, console);
  while (scan.read_ahead_.empty() || scan.read_ahead_.back().size() == 0) {
    GPUDICT_ASSIGN_OR_RETURN(std::optional<Batch> batch, scan.Read());
    if (!batch) break;
    scan.read_ahead_.push_back(*std::move(batch));
  }
  if (const Batch& sample = scan.sample(); sample.is_text() && sample.size() != 0) {
    GPUDICT_ASSIGN_OR_RETURN(scan.blank_, sample.Part(0, 0));
  }
  return scan;
}

const Batch& Scan::sample() const {
  return read_ahead_.back().size() > 0 ? read_ahead_.back() : read_ahead_.front();
}

absl::StatusOr<std::optional<Batch>> Scan::Next() {
  std::optional<Batch> batch;
  if (read_ahead_.empty()) {
    GPUDICT_ASSIGN_OR_RETURN(batch, Read());
  } else {
    batch = std::move(read_ahead_.front());
    read_ahead_.erase(read_ahead_.begin());
  }
  if (batch && batch->origin->is_blank && blank_) {
    const auto origin = std::make_shared<Origin>(*batch->origin);
    origin->has_header = blank_->origin->has_header;
    batch->origin = origin;
    batch->rows = blank_->rows;
  }
  return batch;
}

absl::Status Scan::OpenNextFile() {
  const InputFile& file = files_[next_file_++];
  GPUDICT_ASSIGN_OR_RETURN(bytes_, InputBytes::Open(file));
  const Origin origin{.file = file,
                      .format = ChooseFormat(file, bytes_.head, options_),
                      .decimal_comma = options_.decimal_comma};
  is_text_ = IsText(origin.format);
  ReaderOr reader;
  if (is_text_) {
    reader = ReadText(origin, bytes_.stream, options_, *console_);
  } else if (origin.format == Format::kArrowStream) {
    reader = ReadArrowStream(origin, bytes_.stream);
  } else {
    seekable_copy_ = file.copy;
    if (bytes_.is_compressed || !file.size) {
      GPUDICT_ASSIGN_OR_RETURN(seekable_copy_, bytes_.Save());
    }
    const std::string path = seekable_copy_ ? *seekable_copy_ : file.path.string();
    reader = origin.format == Format::kParquet ? ReadParquet(origin, path, options_)
             : origin.format == Format::kOrc   ? ReadOrc(origin, path, options_)
                                               : ReadArrowFile(origin, path);
  }
  GPUDICT_ASSIGN_OR_RETURN(reader_, std::move(reader));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Batch>> Scan::Read() {
  while (reader_ || next_file_ < files_.size()) {
    auto batch = Guarded([&]() -> absl::StatusOr<std::optional<Batch>> {
      if (!reader_) {
        is_text_ = false;
        GPUDICT_RETURN_IF_ERROR(OpenNextFile());
      }
      return reader_->Next();
    });
    const InputFile& file = files_[next_file_ - 1];
    // The text reader names the file itself, with the line.
    if (!batch.ok()) return is_text_ ? batch.status() : Within(file.Label(), batch.status());
    if (std::optional<Batch>& found = *batch) {
      const double done =
          found->progress ? *found->progress * file.size.value_or(0) : bytes_.Consumed();
      if (total_bytes_ > 0) found->progress = (finished_bytes_ + done) / *total_bytes_;
      return batch;
    }
    reader_ = nullptr;
    finished_bytes_ += file.size.value_or(0);
  }
  return std::nullopt;
}

absl::Status MakeRereadable(Inputs& inputs) {
  for (InputFile& file : inputs.files) {
    if (file.size) continue;
    GPUDICT_ASSIGN_OR_RETURN(const InputBytes bytes, Within(file.Label(), InputBytes::Open(file)));
    GPUDICT_ASSIGN_OR_RETURN(file.copy, Within(file.Label(), bytes.Save()));
    file.size = std::filesystem::file_size(*file.copy);
  }
  return absl::OkStatus();
}

}  // namespace gpudict::cli
