#include <sys/mman.h>

#include <map>

#include "arrow/array/array_dict.h"
#include "arrow/array/util.h"
#include "arrow/io/file.h"
#include "arrow/ipc/reader.h"
#include "arrow/ipc/writer.h"
#include "client/cli/files/reader.h"
#include "client/cli/files/writer.h"

namespace gpudict::cli {
namespace {

using RowsOr = absl::StatusOr<std::shared_ptr<arrow::RecordBatch>>;

// A file's own batches can be of any size, and Arrow's reader takes their offsets on trust.
class ArrowReader : public TableReader {
 public:
  // `mapping` is the memory-mapped file that the batches point into, if there is one.
  ArrowReader(Origin origin, std::shared_ptr<arrow::Schema> schema,
              std::optional<int64_t> total_rows, std::function<RowsOr()> next_whole,
              std::shared_ptr<arrow::Buffer> mapping = nullptr)
      : TableReader(std::move(origin), std::move(schema), total_rows),
        next_whole_(std::move(next_whole)),
        mapping_(std::move(mapping)) {}

 private:
  RowsOr NextRows() override {
    if (!whole_ || taken_ == whole_->num_rows()) {
      whole_ = nullptr;
      GPUDICT_ASSIGN_OR_RETURN(whole_, next_whole_());
      if (!whole_) return nullptr;
      GPUDICT_RETURN_IF_ERROR(FromArrow(whole_->Validate()));
      taken_ = 0;
    }
    const int64_t count = std::min(RowsInBatch(whole_), whole_->num_rows() - taken_);
    for (const ArrayPtr& column : whole_->columns()) {
      // Checking a slice checks the whole of its children and its dictionary: once is enough.
      const bool shares = column->type()->num_fields() > 0 || column->data()->dictionary;
      if (shares && taken_ > 0) continue;
      GPUDICT_RETURN_IF_ERROR(
          FromArrow((shares ? column : column->Slice(taken_, count))->ValidateFull()));
    }
    GPUDICT_ASSIGN_OR_RETURN(const Batch part, Batch{whole_}.Part(taken_, count));
    taken_ += count;
    // Otherwise every page that was ever read would count as this process's memory.
    if (mapping_) madvise(const_cast<uint8_t*>(mapping_->data()), mapping_->size(), MADV_DONTNEED);
    return part.rows;
  }

  const std::function<RowsOr()> next_whole_;
  const std::shared_ptr<arrow::Buffer> mapping_;
  std::shared_ptr<arrow::RecordBatch> whole_;
  int64_t taken_ = 0;
};

class ArrowWriter : public Writer {
 public:
  ArrowWriter(std::shared_ptr<arrow::ipc::RecordBatchWriter> file, Format format)
      : file_(std::move(file)), format_(format) {}

  absl::Status Write(const Batch& batch) override {
    arrow::ArrayDataVector columns = batch.rows->column_data();
    size_t next_dictionary = 0;
    for (size_t i = 0; i < columns.size() && format_ == Format::kArrow; ++i) {
      GPUDICT_RETURN_IF_ERROR(ExtendDictionaries(columns[i], next_dictionary));
    }
    return FromArrow(file_->WriteRecordBatch(
        *arrow::RecordBatch::Make(batch.rows->schema(), batch.size(), columns)));
  }

  absl::Status Close() override { return FromArrow(file_->Close()); }

 private:
  // In a file, unlike a stream, a column's dictionary may grow but may not be replaced.
  absl::Status ExtendDictionaries(std::shared_ptr<arrow::ArrayData>& data, size_t& next) {
    data = data->Copy();
    for (auto& child : data->child_data) GPUDICT_RETURN_IF_ERROR(ExtendDictionaries(child, next));
    if (data->type->id() != arrow::Type::DICTIONARY) return absl::OkStatus();
    const arrow::DictionaryArray column(data);
    ArrayPtr& written = dictionaries_[next++];
    if (!written) written = column.dictionary();
    if (written->Equals(column.dictionary())) return absl::OkStatus();
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr places,
                             IndexInto(written, column.dictionary(), data->type));
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr moved, Take(places, column.indices()));
    data = moved->data();
    written = arrow::MakeArray(data->dictionary);
    return absl::OkStatus();
  }

  const std::shared_ptr<arrow::ipc::RecordBatchWriter> file_;
  const Format format_;
  std::map<size_t, ArrayPtr> dictionaries_;
};

}  // namespace

ReaderOr ReadArrowStream(Origin origin, const std::shared_ptr<arrow::io::InputStream>& stream) {
  GPUDICT_ASSIGN_OR_RETURN(const auto reader,
                           FromArrow(arrow::ipc::RecordBatchStreamReader::Open(stream)));
  return std::make_unique<ArrowReader>(std::move(origin), reader->schema(), std::nullopt,
                                       [reader] { return FromArrow(reader->Next()); });
}

ReaderOr ReadArrowFile(Origin origin, const std::string& path) {
  GPUDICT_ASSIGN_OR_RETURN(const auto file, FromArrow(arrow::io::MemoryMappedFile::Open(
                                                path, arrow::io::FileMode::READ)));
  GPUDICT_ASSIGN_OR_RETURN(const auto reader,
                           FromArrow(arrow::ipc::RecordBatchFileReader::Open(file)));
  GPUDICT_ASSIGN_OR_RETURN(const int64_t size, FromArrow(file->GetSize()));
  GPUDICT_ASSIGN_OR_RETURN(const auto mapping, FromArrow(file->ReadAt(0, size)));
  GPUDICT_ASSIGN_OR_RETURN(const int64_t rows, FromArrow(reader->CountRows()));
  const auto next = [reader, index = 0]() mutable -> RowsOr {
    if (index == reader->num_record_batches()) return nullptr;
    return FromArrow(reader->ReadRecordBatch(index++));
  };
  return std::make_unique<ArrowReader>(std::move(origin), reader->schema(), rows, next, mapping);
}

WriterOr WriteArrow(const OutputStreamPtr& stream, const Batch& first, Format format,
                    arrow::Compression::type codec) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.emit_dictionary_deltas = format == Format::kArrow;
  GPUDICT_ASSIGN_OR_RETURN(options.codec, FromArrow(arrow::util::Codec::Create(codec)));
  GPUDICT_ASSIGN_OR_RETURN(
      auto file,
      FromArrow(format == Format::kArrow
                    ? arrow::ipc::MakeFileWriter(stream, first.rows->schema(), options)
                    : arrow::ipc::MakeStreamWriter(stream, first.rows->schema(), options)));
  return std::make_unique<ArrowWriter>(std::move(file), format);
}

}  // namespace gpudict::cli
