#include "client/cli/files/text_layout.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files/text_cells.h"

namespace gpudict::cli {
namespace {

constexpr size_t kSampleRows = 100;
// A title and details of the export take a few lines, not more.
constexpr size_t kMostRowsAboveHeader = 30;

struct Row {
  // Counted from 1. They differ if a cell holds a line break.
  int64_t first_line;
  int64_t last_line;
  std::vector<std::string> cells;
  bool padded;
  bool is_comment;
};

// The first rows, as they are if the delimiter is this one.
struct Sample {
  Sample(std::string_view head, int64_t lines_above, Dialect rules) : dialect(rules) {
    rules.trim = true;
    RowCursor cursor(head, rules);
    size_t counted = 0;
    int64_t line = lines_above + 1;
    for (auto text = cursor.Next(); text && rows.size() < kSampleRows; text = cursor.Next()) {
      const size_t start = text->data() - head.data();
      line += CountLines(head.substr(counted, start - counted));
      counted = start;
      std::string trimmed;
      AppendTrimmed(*text, rules, trimmed);
      rows.push_back({line, line + CountLines(*text), SplitRow(trimmed, rules), trimmed != *text,
                      text->starts_with("# ") || text->starts_with("% ") || *text == "#"});
    }
  }

  std::span<const Row> Below(size_t row) const { return std::span(rows).subspan(row + 1); }
  // The rows below `row` that have another number of cells.
  size_t Misfits(size_t row) const {
    return std::ranges::count_if(
        Below(row), [&](const Row& other) { return other.cells.size() != rows[row].cells.size(); });
  }
  // Whether the delimiter makes a table that begins at `row`.
  bool IsTableAt(size_t row) const {
    return rows[row].cells.size() > 1 && Misfits(row) * 2 <= Below(row).size();
  }

  Dialect dialect;
  std::vector<Row> rows;
};

// Where a table could begin, and how well that fits.
struct Guess {
  // Spaces split titles and ordinary text too, so any other delimiter that works comes first.
  auto Rank() const {
    const bool is_table = sample->IsTableAt(top);
    return std::tuple(is_table && sample->dialect.delimiter != ' ', is_table,
                      -static_cast<int64_t>(sample->Misfits(top)));
  }
  const Row& row() const { return sample->rows[top]; }

  const Sample* sample;
  size_t top = 0;
  int names_found = 0;
};

bool IsNumber(const std::string& cell) {
  double unused = 0;
  return absl::SimpleAtod(cell, &unused);
}

absl::Status Ambiguous(const Row& row, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("line ", row.first_line, ": ", problem));
}

// The header is the first row that has the most of the names, and a table below it if any has.
Guess GuessByNames(const Sample& sample, const std::vector<std::string>& names) {
  Guess best{&sample};
  for (size_t top = 0; top < std::min(sample.rows.size(), kMostRowsAboveHeader); ++top) {
    Guess guess{&sample, top};
    for (const std::string& name : names) {
      guess.names_found += std::ranges::any_of(
          guess.row().cells, [&](const std::string& cell) { return Answers(cell, name); });
    }
    if (guess.names_found > 0 && std::pair(guess.names_found, sample.IsTableAt(top)) >
                                     std::pair(best.names_found, sample.IsTableAt(best.top))) {
      best = guess;
    }
  }
  return best;
}

// The table begins at the first row that is neither a comment nor a title.
Guess GuessByShape(const Sample& sample) {
  for (size_t top = 0; top < std::min(sample.rows.size(), kMostRowsAboveHeader); ++top) {
    const Row& row = sample.rows[top];
    const bool is_title = std::all_of(row.cells.begin() + 1, row.cells.end(),
                                      [](const std::string& cell) { return cell.empty(); });
    const bool is_last = top > 0 && sample.Below(top).empty();
    if (!row.is_comment && !is_title && !is_last && sample.IsTableAt(top)) return {&sample, top};
  }
  return {&sample};
}

// A column of numbers shows whether the row above it is a header. Text shows nothing.
absl::StatusOr<bool> IsHeader(const Guess& guess) {
  const std::vector<std::string>& cells = guess.row().cells;
  bool word_above_numbers = false;
  bool number_above_numbers = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    size_t numbers = 0;
    size_t words = 0;
    for (const Row& row : guess.sample->Below(guess.top)) {
      if (i < row.cells.size() && !row.cells[i].empty())
        ++(IsNumber(row.cells[i]) ? numbers : words);
    }
    if (words > 0 || cells[i].empty()) continue;
    number_above_numbers |= IsNumber(cells[i]);
    word_above_numbers |= !IsNumber(cells[i]) && numbers > 0;
  }
  if (word_above_numbers != number_above_numbers) return word_above_numbers;
  return Ambiguous(guess.row(), "this could be a header or data; pass --header or --no-header");
}

// Spreadsheets pad a title with delimiters. With no header below, it would pass for a row of data.
absl::Status RefuseTitle(const Guess& guess) {
  for (const Row& row : std::span(guess.sample->rows).first(guess.top)) {
    if (row.is_comment || IsNumber(row.cells[0])) continue;
    return Ambiguous(row, absl::StrCat("this could be a title or data; pass --skip-lines ",
                                       guess.row().first_line - 1, " or --no-header"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Guess> ChooseByShape(const std::vector<Sample>& samples, Format format,
                                    const ReadOptions& options) {
  std::vector guesses(std::from_range, samples | std::views::transform(GuessByShape));
  std::ranges::stable_sort(guesses, std::greater(), &Guess::Rank);
  const Guess& best = guesses[0];
  if (guesses.size() == 1) return best;
  if (!best.sample->IsTableAt(best.top)) return Guess{&samples[0]};

  const char delimiter = best.sample->dialect.delimiter;
  if (best.Rank() == guesses[1].Rank() && !(format == Format::kTsv && delimiter == '\t')) {
    return Ambiguous(
        best.row(),
        absl::StrCat("the delimiter could be '", std::string(1, delimiter), "' or '",
                     std::string(1, guesses[1].sample->dialect.delimiter), "'; pass --delimiter"));
  }
  const auto is_first = [](const std::string& wanted) { return PositionIn(wanted) == 1; };
  if (delimiter == ' ' && std::ranges::all_of(options.columns, is_first) &&
      !std::ranges::all_of(best.sample->rows.back().cells, IsNumber)) {
    return Ambiguous(best.row(),
                     "spaces could separate columns or be part of one; pass --delimiter space or "
                     "--delimiter comma");
  }
  return best;
}

absl::StatusOr<std::string> Candidates(std::string_view delimiter, Format format) {
  if (delimiter.empty()) return format == Format::kTsv ? "\t,;| " : ",\t;| ";
  const std::map<std::string_view, std::string> names = {
      {"comma", ","}, {"semicolon", ";"}, {"tab", "\t"}, {"\\t", "\t"}, {"space", " "}};
  if (names.contains(delimiter)) return names.at(delimiter);
  if (delimiter.size() == 1 && delimiter.find_first_of("\"\r\n") != 0)
    return std::string(delimiter);
  return UsageError("--delimiter takes one character, or comma, semicolon, tab or space");
}

std::vector<std::string> NumberedNames(size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = absl::StrCat("column", i + 1);
  return names;
}

// A file with no rows has whatever columns are asked for.
TextLayout EmptyLayout(const std::vector<std::string>& names, const ReadOptions& options) {
  if (options.columns.empty()) return {.names = {"key"}};
  int last = 0;
  for (const std::string& wanted : options.columns) {
    last = std::max(last, PositionIn(wanted).value_or(0));
  }
  TextLayout layout{.names = NumberedNames(std::min(last, 10'000)), .has_header = !names.empty()};
  layout.names.append_range(names);
  return layout;
}

std::string PaddingNote(int64_t line) {
  return absl::StrCat("line ", line,
                      " has spaces around a cell, which count as text; --trim drops them");
}

TextLayout LayoutOfLines(std::string_view head, int64_t lines_skipped, const ReadOptions& options) {
  TextLayout layout{.dialect = {Dialect::kWholeLine, false, options.trim},
                    .names = {"key"},
                    .lines_above = lines_skipped + options.header};
  head = AfterLines(head, options.header);
  RowCursor cursor(head, layout.dialect);
  for (size_t row = 0; row < kSampleRows && !options.trim && layout.notes.empty(); ++row) {
    const std::optional<std::string_view> line = cursor.Next();
    if (!line) break;
    if (!line->starts_with(' ') && !line->ends_with(' ')) continue;
    const int64_t above = CountLines(head.substr(0, line->data() - head.data()));
    layout.notes.push_back(PaddingNote(layout.lines_above + above + 1));
  }
  return layout;
}

TextLayout LayoutOf(const Guess& guess, bool has_header, int64_t lines_skipped) {
  const std::vector<Row>& rows = guess.sample->rows;
  // Without a header, only comments are known not to be data.
  const auto top = has_header ? rows.begin() + guess.top
                              : std::find_if_not(rows.begin(), rows.begin() + guess.top,
                                                 [](const Row& row) { return row.is_comment; });
  TextLayout layout{
      .dialect = guess.sample->dialect,
      .names = has_header ? guess.row().cells : NumberedNames(guess.row().cells.size()),
      .has_header = has_header,
      .lines_above = has_header ? top->last_line : top->first_line - 1};
  if (top != rows.begin()) {
    layout.notes.push_back(absl::StrCat("skipped lines ", lines_skipped + 1, " to ",
                                        top->first_line - 1, ", above the table"));
  }
  const auto is_padded = [](const Row& row) { return row.padded; };
  if (!layout.dialect.trim && layout.names.size() > 1 && std::all_of(top, rows.end(), is_padded)) {
    layout.dialect.trim = true;
    layout.notes.emplace_back("every line is padded, so spaces around cells are dropped");
  }
  const auto padded = std::find_if(top + has_header, rows.end(), is_padded);
  if (!layout.dialect.trim && padded != rows.end()) {
    layout.notes.push_back(PaddingNote(padded->first_line));
  }
  return layout;
}

}  // namespace

absl::StatusOr<TextLayout> FindLayout(std::string_view head, Format format,
                                      const ReadOptions& options) {
  auto lines_skipped = static_cast<int64_t>(options.skip_lines.value_or(0));
  head = AfterLines(head, lines_skipped);
  if (format == Format::kLines) return LayoutOfLines(head, lines_skipped, options);
  GPUDICT_ASSIGN_OR_RETURN(std::string delimiters, Candidates(options.delimiter, format));
  // How Excel is told the delimiter.
  if (head.starts_with("sep=") && head.find_first_of("\r\n") == 5) {
    delimiters = head[4];
    head = AfterLines(head, 1);
    ++lines_skipped;
  }
  std::vector<Sample> samples;
  for (const char delimiter : delimiters) {
    const bool trim = options.trim || (delimiter == ' ' && delimiters.size() > 1);
    Sample sample(head, lines_skipped, {delimiter, !options.no_quotes, trim});
    if (!sample.rows.empty()) samples.push_back(std::move(sample));
  }
  std::vector<std::string> names;
  std::ranges::copy_if(options.columns, std::back_inserter(names),
                       [](const std::string& wanted) { return !PositionIn(wanted); });
  if (samples.empty()) {
    TextLayout layout = EmptyLayout(names, options);
    layout.is_blank = true;
    layout.lines_above = lines_skipped;
    return layout;
  }

  if (!options.no_header) {
    // With no column named, this may be a file that `export` wrote.
    const auto expected = options.columns.empty() ? std::vector<std::string>{"key"} : names;
    std::vector<Guess> guesses;
    guesses.reserve(samples.size());
    for (const Sample& sample : samples) guesses.push_back(GuessByNames(sample, expected));
    // Spaces must find more names to count: "Kansas City" is no header in a column named "city".
    const Guess best = std::ranges::max(guesses, {}, [](const Guess& guess) {
      return std::tuple(guess.names_found, guess.sample->dialect.delimiter != ' ', guess.Rank());
    });
    if (best.names_found > 0 && (best.top == 0 || !names.empty())) {
      return LayoutOf(best, true, lines_skipped);
    }
  }
  GPUDICT_ASSIGN_OR_RETURN(const Guess guess, ChooseByShape(samples, format, options));
  if (options.header || options.no_header) return LayoutOf(guess, options.header, lines_skipped);
  const absl::StatusOr<bool> has_header = IsHeader(guess);
  // A name that is nowhere is about to be refused, with a list of the names that there are.
  if (!has_header.ok() && names.empty()) return has_header.status();
  TextLayout layout = LayoutOf(guess, has_header.value_or(true), lines_skipped);
  if (names.empty()) {
    if (!*has_header) GPUDICT_RETURN_IF_ERROR(RefuseTitle(guess));
    layout.notes.push_back(absl::StrCat("line ", guess.row().first_line,
                                        *has_header ? " is the header; --no-header makes it data"
                                                    : " is data; --header makes it the header"));
  }
  return layout;
}

}  // namespace gpudict::cli
