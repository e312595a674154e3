#include "client/cli/files/text_rows.h"

#include <algorithm>

namespace gpudict::cli {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// kNone if the quote that opens at `open` is not closed.
size_t FindClosingQuote(std::string_view text, size_t open) {
  size_t quote = text.find('"', open + 1);
  while (quote != kNone && quote + 1 < text.size() && text[quote + 1] == '"') {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

}  // namespace

std::optional<std::string_view> RowCursor::Next() {
  for (size_t end = 0; (end = FindRowEnd()) != kNone;) {
    const std::string_view row = text_.substr(position_, end - position_);
    position_ = end + 1;
    const auto is_filler = [&](char c) { return c == ' ' || c == '\t' || c == dialect_.delimiter; };
    if (!std::ranges::all_of(row, is_filler)) return row;
  }
  return std::nullopt;
}

size_t RowCursor::FindRowEnd() {
  misquoted_ = false;
  for (size_t i = position_; i < text_.size(); ++i) {
    const char c = text_[i];
    if (static_cast<uint8_t>(c) > '"') continue;
    if (IsLineEnd(c)) return i;
    if (c != '"' || !dialect_.quoting || !OpensCell(i)) continue;
    i = FindClosingQuote(text_, i);
    if (i == kNone) break;
    const bool skip_spaces = dialect_.trim && dialect_.delimiter != ' ';
    const size_t next = skip_spaces ? text_.find_first_not_of(' ', i + 1) : i + 1;
    misquoted_ |=
        next < text_.size() && !IsLineEnd(text_[next]) && text_[next] != dialect_.delimiter;
  }
  return kNone;
}

// Anywhere else a quote is an ordinary character, as in 5" disk.
bool RowCursor::OpensCell(size_t quote) const {
  if (dialect_.trim && dialect_.delimiter != ' ') {
    while (quote > position_ && text_[quote - 1] == ' ') --quote;
  }
  return quote == position_ || text_[quote - 1] == dialect_.delimiter;
}

size_t CompleteRows(std::string_view text, Dialect dialect) {
  // An LF may be yet to come, and would count as a line of its own.
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (!dialect.quoting || text.find('"') == kNone) return text.find_last_of("\r\n") + 1;
  RowCursor rows(text, dialect);
  while (rows.Next()) {
  }
  return rows.position();
}

void AppendTrimmed(std::string_view row, Dialect dialect, std::string& out) {
  row = row.substr(0, row.find_last_not_of(' ') + 1);
  while (true) {
    row.remove_prefix(std::min(row.find_first_not_of(' '), row.size()));
    const bool quoted = dialect.quoting && row.starts_with('"');
    const size_t end = row.find(dialect.delimiter, quoted ? FindClosingQuote(row, 0) : 0);
    const std::string_view cell = row.substr(0, end);
    out += cell.substr(0, cell.find_last_not_of(' ') + 1);
    if (end == kNone) return;
    out += dialect.delimiter;
    row.remove_prefix(end + 1);
  }
}

int64_t CountLines(std::string_view text) {
  int64_t lines = 0;
  for (size_t i = text.find('\n'); i != kNone; i = text.find('\n', i + 1)) ++lines;
  for (size_t i = text.find('\r'); i != kNone; i = text.find('\r', i + 1)) {
    lines += !text.substr(i).starts_with("\r\n");
  }
  return lines;
}

std::string_view AfterLines(std::string_view text, uint64_t lines) {
  for (; lines > 0 && !text.empty(); --lines) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size() - 1));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return text;
}

}  // namespace gpudict::cli
