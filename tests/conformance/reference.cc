#include "tests/conformance/reference.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

#include "client/cpp/visit_number.h"

namespace gpudict::testing {
namespace {

using namespace std::string_literals;

long double NumberIn(Element element, std::string_view bytes) {
  return VisitNumber(element, [&](auto number) {
    bytes.copy(reinterpret_cast<char*>(&number), sizeof(number));
    return static_cast<long double>(number);
  });
}

std::string RandomBytes(size_t size, Random& random) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string RandomRow(const Type& type, Random& random) {
  const size_t width = WidthOf(type.element);
  if (type.dimension > 0) return RandomBytes(width * type.dimension, random);
  if (IsNumeric(type.element)) {
    // Which bits stand for all NaNs as a key is the server's choice, so only the usual NaN is used.
    std::string bytes = RandomBytes(width, random);
    return std::isnan(NumberIn(type.element, bytes)) ? RandomRow(type, random) : bytes;
  }
  // Few letters and long shared prefixes, so that rows differ late or only in length.
  const std::array letters = {"a"s, "b"s, "\0"s, type.element == Element::kString ? "é"s : "\xff"s};
  std::string row(random() % 4 == 0 ? random() % 40 : 0, 'a');
  const size_t length = width > 0 ? width : random() % 50 == 0 ? 300 : random() % 12;
  for (size_t i = 0; i < length; ++i) row += letters[random() % letters.size()];
  return width > 0 ? row.substr(0, width) : row;
}

}  // namespace

Rows EdgeRows(const Type& type) {
  if (IsVariableWidth(type.element))
    return {""s, "\0"s, "\0\0"s, "\x7f"s, std::string(8, '\0'), std::string(17, 'z')};
  const size_t width = Column({type.element, type.dimension}).row_width();
  const std::string ones(width - 1, '\xff');
  const std::string zeros(width - 1, '\0');
  if (type.dimension > 0 || type.element < Element::kFloat16 || type.element == Element::kId128) {
    return {zeros + '\0',  ones + '\xff',  '\xfe' + ones,
            ones + '\x7f', zeros + '\x80', '\x01' + zeros};
  }
  return VisitNumber(type.element, [&]<typename T>(T) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    Rows rows = {'\x01' + zeros};  // The least number above zero.
    for (const double number :
         {0.0, -0.0, -1.0, -2.0, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()}) {
      rows.emplace_back(BytesOf(static_cast<T>(number)));
    }
    if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
      rows.insert(rows.end(), {BytesOf(std::numeric_limits<T>::max()),
                               BytesOf(std::numeric_limits<T>::lowest())});
    }
    return rows;
  });
}

RowSource::RowSource(const Type& type, size_t variety, Random& random)
    : random_(random), pool_(EdgeRows(type)) {
  for (size_t i = 0; i < variety; ++i) pool_.emplace_back(RandomRow(type, random));
}

Rows RowSource::Draw(size_t rows, bool with_nulls) {
  Rows drawn(rows);
  for (auto& row : drawn) {
    if (!with_nulls || random_() % 10 != 0) row = pool_[random_() % pool_.size()];
  }
  return drawn;
}

bool Order::operator()(std::string_view a, std::string_view b) const {
  if (!IsNumeric(element)) return descending ? b < a : a < b;
  long double x = NumberIn(element, a);
  long double y = NumberIn(element, b);
  if (std::isnan(x) || std::isnan(y)) return !std::isnan(x);
  if (descending) std::swap(x, y);
  return x < y || (x == y && std::signbit(x) && !std::signbit(y));
}

void SortByKey(Pairs& pairs, Order order) {
  std::ranges::stable_sort(pairs, order, &Pairs::value_type::first);
}

void SortByValue(Pairs& pairs, Order order) {
  std::ranges::stable_sort(pairs, order, &Pairs::value_type::second);
}

Entries EntriesOf(const Spec& spec, const Pairs& pairs) {
  Rows keys;
  Rows values;
  for (const auto& [key, value] : pairs) {
    keys.emplace_back(key);
    values.emplace_back(value);
  }
  return {ColumnOf(spec.key, keys), spec.value ? ColumnOf(*spec.value, values) : Column()};
}

}  // namespace gpudict::testing
