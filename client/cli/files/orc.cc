#include "arrow/adapters/orc/adapter.h"
#include "arrow/array/array_base.h"
#include "arrow/io/file.h"
#include "client/cli/files/reader.h"
#include "client/cli/files/writer.h"
#include "client/cli/types/convert.h"

namespace gpudict::cli {
namespace {

namespace orc = arrow::adapters::orc;

class OrcReader : public TableReader {
 public:
  OrcReader(Origin origin, std::unique_ptr<orc::ORCFileReader> file,
            std::shared_ptr<arrow::RecordBatchReader> rows)
      : TableReader(std::move(origin), rows->schema(), file->NumberOfRows()),
        file_(std::move(file)),
        rows_(std::move(rows)) {}

 private:
  absl::StatusOr<std::shared_ptr<arrow::RecordBatch>> NextRows() override {
    return FromArrow(rows_->Next());
  }

  const std::unique_ptr<orc::ORCFileReader> file_;
  const std::shared_ptr<arrow::RecordBatchReader> rows_;
};

// The nearest type that ORC has and that holds every value.
TypePtr ForOrc(const TypePtr& arrow_type) {
  TypePtr type = Plain(arrow_type);
  switch (type->id()) {
    case arrow::Type::NA:
      return arrow::utf8();
    case arrow::Type::UINT8:
      return arrow::int16();
    case arrow::Type::UINT16:
      return arrow::int32();
    case arrow::Type::UINT32:
      return arrow::int64();
    case arrow::Type::UINT64:
      return arrow::decimal128(20, 0);
    case arrow::Type::HALF_FLOAT:
      return arrow::float32();
    case arrow::Type::DATE64:
      return arrow::date32();
    case arrow::Type::DECIMAL32:
    case arrow::Type::DECIMAL64: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
      return arrow::decimal128(decimal.precision(), decimal.scale());
    }
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::FIXED_SIZE_LIST:
    case arrow::Type::LIST_VIEW:
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::list(ForOrc(type->field(0)->type()));
    case arrow::Type::STRUCT: {
      arrow::FieldVector fields;
      for (const FieldPtr& field : type->fields()) {
        fields.push_back(field->WithType(ForOrc(field->type())));
      }
      return arrow::struct_(fields);
    }
    default:
      return type;
  }
}

class OrcWriter : public Writer {
 public:
  explicit OrcWriter(std::unique_ptr<orc::ORCFileWriter> file) : file_(std::move(file)) {}

  absl::Status Write(const Batch& batch) override {
    Batch widened = batch;
    for (int i = 0; i < batch.rows->num_columns(); ++i) {
      GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr column,
                               Convert(batch.column(i), ForOrc(batch.column(i)->type())));
      widened.Replace(i, batch.field(i), column);
    }
    return FromArrow(file_->Write(*widened.rows));
  }

  absl::Status Close() override { return FromArrow(file_->Close()); }

 private:
  const std::unique_ptr<orc::ORCFileWriter> file_;
};

}  // namespace

ReaderOr ReadOrc(Origin origin, const std::string& path, const ReadOptions& options) {
  GPUDICT_ASSIGN_OR_RETURN(const auto bytes, FromArrow(arrow::io::ReadableFile::Open(path)));
  GPUDICT_ASSIGN_OR_RETURN(
      auto file, FromArrow(orc::ORCFileReader::Open(bytes, arrow::default_memory_pool())));
  GPUDICT_ASSIGN_OR_RETURN(const auto schema, FromArrow(file->ReadSchema()));
  std::vector<std::string> names;
  for (const int index : ColumnsToRead(schema->field_names(), options)) {
    names.push_back(schema->field(index)->name());
  }
  // The size of batches is fixed for the whole file, so a sample has to settle it.
  constexpr int64_t kSampleRows = 256;
  constexpr int64_t kMostRows = 1 << 17;
  GPUDICT_ASSIGN_OR_RETURN(auto rows, FromArrow(file->GetRecordBatchReader(kSampleRows, names)));
  GPUDICT_ASSIGN_OR_RETURN(const auto sample, FromArrow(rows->Next()));
  if (sample != nullptr) {
    GPUDICT_ASSIGN_OR_RETURN(rows, FromArrow(file->GetRecordBatchReader(
                                       std::min(RowsInBatch(sample), kMostRows), names)));
  }
  return std::make_unique<OrcReader>(std::move(origin), std::move(file), std::move(rows));
}

WriterOr WriteOrc(const OutputStreamPtr& stream, arrow::Compression::type codec) {
  orc::WriteOptions options;
  options.compression = codec == arrow::Compression::LZ4_FRAME ? arrow::Compression::LZ4 : codec;
  GPUDICT_ASSIGN_OR_RETURN(auto file, FromArrow(orc::ORCFileWriter::Open(stream.get(), options)));
  return std::make_unique<OrcWriter>(std::move(file));
}

}  // namespace gpudict::cli
