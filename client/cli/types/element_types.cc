#include "client/cli/types/element_types.h"

#include "absl/strings/str_cat.h"
#include "arrow/array/array_base.h"
#include "arrow/array/util.h"
#include "arrow/buffer.h"
#include "arrow/type_traits.h"
#include "client/cli/types/type_name.h"

namespace gpudict::cli {
namespace {

class ColumnBuffer : public arrow::Buffer {
 public:
  ColumnBuffer(client::Column owner, const void* data, uint64_t size)
      : Buffer(static_cast<const uint8_t*>(data), static_cast<int64_t>(size)),
        owner_(std::move(owner)) {}

 private:
  client::Column owner_;
};

template <typename Temporal>
std::string_view UnitOf(const TypePtr& type) {
  return kUnitNames[static_cast<const Temporal&>(*type).unit() + 1];
}

}  // namespace

TypePtr ArrowTypeOf(Element element) {
  // In the order of the enum's numbers.
  static const TypePtr types[] = {
      arrow::null(),       arrow::int8(),         arrow::int16(),
      arrow::int32(),      arrow::int64(),        arrow::uint8(),
      arrow::uint16(),     arrow::uint32(),       arrow::uint64(),
      arrow::float16(),    arrow::float32(),      arrow::float64(),
      arrow::large_utf8(), arrow::large_binary(), arrow::fixed_size_binary(16)};
  return types[static_cast<int>(element)];
}

std::optional<Element> NumberIn(const TypePtr& type) {
  for (int i = 1; client::IsNumeric(static_cast<Element>(i)); ++i) {
    if (ArrowTypeOf(static_cast<Element>(i))->id() == type->id()) return static_cast<Element>(i);
  }
  return std::nullopt;
}

std::string NameOf(const TypePtr& arrow_type) {
  const TypePtr type = Plain(arrow_type);
  if (const auto number = NumberIn(type)) return client::TypeName(*number);
  if (arrow::is_decimal(*type)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    return absl::StrCat("decimal(", decimal.precision(), ", ", decimal.scale(), ")");
  }
  switch (type->id()) {
    case arrow::Type::LARGE_STRING:
      return "string";
    case arrow::Type::LARGE_BINARY:
      return "binary";
    case arrow::Type::FIXED_SIZE_BINARY:
      return type->byte_width() == 16 ? "id128"
                                      : absl::StrCat("fixed_binary[", type->byte_width(), "]");
    case arrow::Type::DATE32:
    case arrow::Type::DATE64:
      return "date";
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return absl::StrCat("time[", UnitOf<arrow::TimeType>(type), "]");
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return "interval";
    case arrow::Type::FIXED_SIZE_LIST:
      return absl::StrCat(NameOf(type->field(0)->type()), "[",
                          static_cast<const arrow::FixedSizeListType&>(*type).list_size(), "]");
    default:
      // Arrow's names for bool, timestamps and durations are ours too.
      return type->ToString();
  }
}

client::Column AsColumn(const ArrayPtr& array, client::Element element) {
  const arrow::ArrayData& data = *array->data();
  client::Column::Layout layout{.element = element, .rows = static_cast<uint64_t>(data.length)};
  if (client::IsVariableWidth(element)) {
    static constexpr int64_t kNoRows = 0;
    layout.offsets = data.length == 0 ? &kNoRows : data.GetValues<int64_t>(1);
    layout.data = data.GetValues<char>(2, 0);
  } else {
    layout.data = data.GetValues<char>(1, data.offset * data.type->byte_width());
  }
  if (array->null_count() > 0) {
    layout.validity = array->null_bitmap_data();
    layout.validity_offset = data.offset;
  }
  return client::Column(layout, array);
}

ArrayPtr AsArray(const client::Column& column) {
  const client::Column::Layout& layout = column.layout();
  const TypePtr type = ArrowTypeOf(layout.element);
  if (layout.rows == 0) return arrow::MakeEmptyArray(type).ValueOrDie();
  const auto share = [&](const void* data, uint64_t size) {
    return std::make_shared<ColumnBuffer>(column, data != nullptr ? data : "", size);
  };
  arrow::BufferVector buffers = {ValidityOf(column)};
  if (client::IsVariableWidth(layout.element)) {
    buffers.push_back(share(layout.offsets, (layout.rows + 1) * sizeof(int64_t)));
    buffers.push_back(share(layout.data, layout.offsets[layout.rows]));
  } else {
    buffers.push_back(share(layout.data, column.bytes().size()));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type, layout.rows, std::move(buffers)));
}

std::shared_ptr<arrow::Buffer> ValidityOf(const client::Column& column) {
  const client::Column::Layout& layout = column.layout();
  return layout.validity == nullptr
             ? nullptr
             : CopyBits(layout.validity, layout.validity_offset, layout.rows);
}

}  // namespace gpudict::cli
