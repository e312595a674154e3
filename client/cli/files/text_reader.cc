#include <deque>
#include <future>

#include "absl/strings/str_cat.h"
#include "arrow/array/array_base.h"
#include "arrow/io/interfaces.h"
#include "arrow/record_batch.h"
#include "arrow/type.h"
#include "arrow/util/utf8.h"
#include "client/cli/files/reader.h"
#include "client/cli/files/text_cells.h"
#include "client/cli/files/text_layout.h"

namespace gpudict::cli {
namespace {

constexpr size_t kBlockBytes = kBatchBytes / 2;
constexpr size_t kLongestRow = 64 << 20;
constexpr size_t kBlocksAhead = 4;

// Complete rows, as they are in the file.
struct Block {
  std::string PlaceAt(size_t position) const {
    return absl::StrCat("line ",
                        first_line + CountLines(std::string_view(text).substr(0, position)));
  }
  std::string PlaceOfRow(int64_t row, Dialect dialect) const {
    RowCursor cursor(text, dialect);
    std::optional<std::string_view> found = cursor.Next();
    for (; row > 0 && found; --row) found = cursor.Next();
    return PlaceAt(found ? found->data() - text.data() : text.size());
  }

  std::string text;
  int64_t first_line = 1;
};

absl::Status Refuse(const Origin& origin, std::string_view place, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(origin.file.Label(), ", ", place, ": ", problem));
}

absl::Status CheckUtf8(const Origin& origin, const Block& block, size_t bytes) {
  std::string_view rest = std::string_view(block.text).substr(0, bytes);
  if (arrow::util::ValidateUTF8(rest)) return absl::OkStatus();
  while (arrow::util::ValidateUTF8(rest.substr(0, rest.size() - AfterLines(rest, 1).size()))) {
    rest = AfterLines(rest, 1);
  }
  return Refuse(origin, block.PlaceAt(rest.data() - block.text.data()),
                "this is not UTF-8 text; save the file as CSV UTF-8, or pipe it through "
                "`iconv -f ENCODING -t UTF-8`");
}

// Cuts the stream into blocks, which are parsed side by side.
class TextReader : public Reader {
 public:
  explicit TextReader(std::shared_ptr<arrow::io::InputStream> stream)
      : stream_(std::move(stream)) {}

  absl::Status Open(Origin origin, const ReadOptions& options, Console& console) {
    // Long rows need more than one block to show a header and data.
    do {
      GPUDICT_RETURN_IF_ERROR(Within(origin.file.Label(), ReadMore()));
    } while (!at_end_ && unread_.text.size() < kLongestRow &&
             AfterLines(unread_.text, options.skip_lines.value_or(0) + 3).empty());
    if (unread_.text.starts_with("\xEF\xBB\xBF")) unread_.text.erase(0, 3);
    const std::string_view head(unread_.text.data(), unread_.text.find_last_of("\r\n") + 1);
    GPUDICT_RETURN_IF_ERROR(CheckUtf8(origin, unread_, head.size()));

    const absl::StatusOr<TextLayout> layout = FindLayout(head, origin.format, options);
    if (IsUsageError(layout.status())) return layout.status();
    if (!layout.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(origin.file.Label(), ", ", layout.status().message()));
    }
    for (const std::string& note : layout->notes) {
      console.Note(absl::StrCat(origin.file.Label(), ": ", note, "."));
    }
    Take(head.size() - AfterLines(head, layout->lines_above).size());
    dialect_ = layout->dialect;
    arrow::FieldVector fields;
    for (const std::string& name : layout->names)
      fields.push_back(arrow::field(name, arrow::utf8()));
    schema_ = arrow::schema(fields);
    origin.has_header = layout->has_header;
    origin.is_blank = layout->is_blank;
    origin_ = std::make_shared<const Origin>(std::move(origin));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Batch>> Next() override {
    while (parsing_.size() < kBlocksAhead && !all_cut_) {
      absl::StatusOr<Block> block = NextBlock();
      all_cut_ = !block.ok() || (at_end_ && unread_.text.empty());
      // An error waits its turn, behind any in the lines above it.
      parsing_.push_back(std::async(std::launch::async, [this, block = std::move(block)]() mutable {
        return block.ok() ? Parse(std::make_shared<const Block>(*std::move(block)))
                          : block.status();
      }));
    }
    if (parsing_.empty()) return std::nullopt;
    absl::StatusOr<Batch> batch = parsing_.front().get();
    parsing_.pop_front();
    return batch;
  }

 private:
  absl::Status ReadMore() {
    std::string& text = unread_.text;
    const size_t had = text.size();
    const size_t wanted = std::max(kBlockBytes, had);
    text.resize(had + wanted);
    GPUDICT_ASSIGN_OR_RETURN(const int64_t got, FromArrow(stream_->Read(wanted, &text[had])));
    text.resize(had + got);
    at_end_ = static_cast<size_t>(got) < wanted;
    if (at_end_) text += '\n';
    return absl::OkStatus();
  }

  Block Take(size_t bytes) {
    Block block = std::move(unread_);
    unread_.text = block.text.substr(bytes);
    block.text.resize(bytes);
    unread_.first_line = block.first_line + CountLines(block.text);
    return block;
  }

  absl::StatusOr<Block> NextBlock() {
    size_t complete = 0;
    while ((complete = CompleteRows(unread_.text, dialect_)) == 0) {
      if (at_end_ && unread_.text.empty()) break;
      if (at_end_ || unread_.text.size() >= kLongestRow) {
        return Refuse(*origin_, unread_.PlaceAt(0),
                      absl::StrCat(at_end_ ? "" : "this row is over 64 MiB long, or ",
                                   "a quote is never closed; pass --no-quotes if quotes are "
                                   "ordinary characters"));
      }
      GPUDICT_RETURN_IF_ERROR(Within(origin_->file.Label(), ReadMore()));
    }
    return Take(complete);
  }

  absl::StatusOr<Batch> Parse(const std::shared_ptr<const Block>& block) const {
    GPUDICT_RETURN_IF_ERROR(CheckUtf8(*origin_, *block, block->text.size()));
    Batch batch{.origin = origin_, .place_of = [block, dialect = dialect_](int64_t row) {
                  return block->PlaceOfRow(row, dialect);
                }};
    const auto columns = SplitRows(block->text, dialect_, schema_->num_fields());
    if (!columns.ok()) return batch.Locate(columns.status());
    batch.rows = arrow::RecordBatch::Make(schema_, columns->front()->length(), *columns);
    return batch;
  }

  const std::shared_ptr<arrow::io::InputStream> stream_;
  std::shared_ptr<const Origin> origin_;
  std::shared_ptr<arrow::Schema> schema_;
  Dialect dialect_;
  Block unread_;
  bool at_end_ = false;
  bool all_cut_ = false;
  std::deque<std::future<absl::StatusOr<Batch>>> parsing_;
};

}  // namespace

ReaderOr ReadText(Origin origin, std::shared_ptr<arrow::io::InputStream> stream,
                  const ReadOptions& options, Console& console) {
  arrow::util::InitializeUTF8();
  auto reader = std::make_unique<TextReader>(std::move(stream));
  GPUDICT_RETURN_IF_ERROR(reader->Open(std::move(origin), options, console));
  return reader;
}

}  // namespace gpudict::cli
