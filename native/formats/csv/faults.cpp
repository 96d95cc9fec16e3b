#include "formats/csv/faults.h"

#include <algorithm>

#include "formats/csv/splitter.h"
#include "formats/excerpt.h"

namespace morsel::csv {
namespace {

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

struct Field {
  size_t column = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Reads one row by the grammar, a field at a time.
class RowWalker {
 public:
  RowWalker(const Dialect& dialect, const Chunk& chunk, uint32_t start) : dialect_(dialect), chunk_(chunk) {
    readField(0, start);
  }

  bool next() {
    if (field.end == chunk_.to() || isLineBreak(chunk_.text()[field.end])) return false;
    readField(field.column + 1, field.end + 1);
    return true;
  }

  Field field;
  bool hasStrayText = false;

 private:
  void readField(size_t column, uint32_t begin) {
    field = {column, begin, begin};
    hasStrayText = false;
    for (Place place = Place::fieldStart; field.end < chunk_.to(); ++field.end) {
      const char byte = chunk_.text()[field.end];
      if (!isInQuotes(place) && (isLineBreak(byte) || (byte == dialect_.delimiter && byte != Dialect::kNone))) return;
      const Place after = dialect_.next(place, byte);
      hasStrayText |= isStray(place, after);
      place = after;
    }
  }

  const Dialect& dialect_;
  const Chunk& chunk_;
};

}  // namespace

Failure fieldFailure(ErrorCode code, const File& file, uint64_t line, size_t column, std::string_view value,
                     std::string problem) {
  const bool isNamed = column < file.columnNames.size();
  Failure::Detail detail{
      {"file", file.format.path},
      {"line", std::to_string(line)},
      {"column", isNamed ? file.columnNames[column] : std::to_string(column + 1)},
      {"value", excerpt(value)},
  };
  if (const size_t mark = problem.find("{}"); mark != std::string::npos) {
    problem.replace(mark, 2, "'" + detail["value"] + "'");
  }
  const std::string place = isNamed ? "column \"" + detail["column"] + "\"" : "field " + detail["column"];
  const std::string message = "'" + file.format.path + "', line " + detail["line"] + ", " + place + ": " + problem;
  return {code, message, std::move(detail)};
}

std::string widthProblem(size_t fieldCount, const Dialect& dialect) {
  return "the row has " + counted(fieldCount, "field") + " and not " + std::to_string(dialect.columnCount);
}

BrokenRow diagnoseRow(const File& file, const Chunk& chunk, uint32_t start) {
  const Dialect& dialect = file.dialect;
  const auto textOf = [&](Field field) {
    return std::string_view(chunk.text() + field.begin, field.end - field.begin);
  };
  const auto failure = [&](ErrorCode code, Field field, std::string problem) {
    return fieldFailure(code, file, chunk.lineAt(field.begin), field.column, textOf(field), std::move(problem));
  };

  std::optional<Failure> firstFault;
  std::string summary;
  RowWalker walker(dialect, chunk, start);
  do {
    const Field field = walker.field;
    const bool isUnclosed = field.end == chunk.to();
    const uint32_t end = isUnclosed ? field.end : field.end + (endsLine(chunk.text() + field.end) ? 1 : 2);
    if ((isLineBreak(chunk.text()[field.end]) && !isUnclosed ? end : field.end) - start > dialect.longestRow) {
      return {failure(ErrorCode::limit, field,
                      "the row passes the limit of " + counted(dialect.longestRow, "byte") +
                          " at {}. Look for a quote that is never closed, or raise max_line_size"),
              chunk.to()};
    }
    if (isUnclosed) {
      const uint64_t line = chunk.lineAt(field.begin);
      return {fieldFailure(ErrorCode::input, file, line, field.column, textOf(field),
                           "the quote that opens {} is never closed. If quotes are plain text here, set quote => ''"),
              chunk.to()};
    }
    if (firstFault) continue;
    if (validUtf8Prefix(textOf(field)) < textOf(field).size()) {
      summary = "the text is not valid UTF-8";
      firstFault = failure(ErrorCode::input, field,
                           "{} is not valid UTF-8. Name the file's encoding, as in encoding => 'windows-1252'");
    } else if (walker.hasStrayText) {
      summary = "text follows a closing quote";
      firstFault = failure(ErrorCode::input, field,
                           "text follows the closing quote in {}. Double the quotes within a quoted field, or set "
                           "the escape or quote option");
    }
  } while (walker.next());

  const Field last = walker.field;
  const uint32_t end = last.end + (endsLine(chunk.text() + last.end) ? 1 : 2);
  if (firstFault) return {*firstFault, end, summary};
  const size_t fieldCount = last.column + 1;
  const bool isShort = fieldCount < dialect.columnCount;
  return {failure(ErrorCode::input, {std::min<size_t>(fieldCount, dialect.columnCount), start, last.end},
                  "the row {} has " + counted(fieldCount, "field") + ", but the file has " +
                      counted(dialect.columnCount, "column") + ". Mend it, check the delim option, or " +
                      (isShort ? "pad such rows with null_padding => true" : "skip it with ignore_errors => true")),
          end, widthProblem(fieldCount, dialect)};
}

}  // namespace morsel::csv
