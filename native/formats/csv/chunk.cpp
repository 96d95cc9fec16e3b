#include "formats/csv/chunk.h"

#include <algorithm>
#include <cstring>

#include "runtime/execution.h"

namespace morsel::csv {
namespace {

/// How far past its morsel a task reads at first, to finish the last line.
constexpr uint32_t kFirstOverhang = 1024;

}  // namespace

Chunk::Chunk(File& file, Pass& pass, Execution& execution)
    : file_(file), pass_(pass), execution_(execution), buffer_(execution.budget(), size_t{2} * kPadding, Fill::zero) {}

void Chunk::begin(Morsel morsel) {
  morsel_ = morsel;
  phase_ = Phase::readingLines;
  border_ = static_cast<uint32_t>(morsel.end - morsel.begin) + 1;
  size_ = 0;
  hasAllInput_ = false;
  isCut_ = false;
  counted_ = {};
}

bool Chunk::load() {
  if (phase_ == Phase::readingLines && !readLines()) return false;
  if (phase_ == Phase::awaitingEntry && !awaitEntry()) return false;
  if (phase_ == Phase::readingLastRow && !readLastRow()) return false;
  const uint64_t loaded = pass_.loaded.pass(morsel_);
  if (loaded > 0) pass_.input->discardBefore(file_.firstByte + loaded - 1);
  return true;
}

bool Chunk::readLines() {
  if (size_ == 0 && !readMore()) return false;
  from_ = to_ = firstLineStart_ = std::min(lineStartFrom(1).value_or(border_), border_);
  while (from_ < border_ && from_ == to_) {
    to_ = lineStartFrom(border_).value_or(from_);
    if (to_ == from_ && !readMore()) return false;
  }
  survey_ = file_.kernels.survey(text(), from_, to_, file_.dialect.quote);
  passage_ = passage();
  if (pass_.ledger.publish(morsel_, passage_)) execution_.wake();
  phase_ = Phase::awaitingEntry;
  return true;
}

bool Chunk::awaitEntry() {
  const std::optional<Entry> entry = pass_.ledger.takeEntry(morsel_);
  if (!entry) return false;
  entry_ = *entry;
  if (entry_.start == LineStart::unknown) from_ = to_;
  if (entry_.start == LineStart::quoted) from_ = rowEndFrom(from_, to_).value_or(to_);
  const bool endsInQuotes = from_ < to_ && passage_.after(entry_.start) == LineStart::quoted;
  phase_ = endsInQuotes ? Phase::readingLastRow : Phase::loaded;
  return true;
}

bool Chunk::readLastRow() {
  std::optional<uint32_t> end;
  while (!(end = rowEndFrom(to_, settledSize())) && !hasAllInput_) {
    if (!readMore()) return false;
  }
  const Survey rest = file_.kernels.survey(text(), to_, end.value_or(size_), file_.dialect.quote);
  survey_.hasCarriageReturns |= rest.hasCarriageReturns;
  survey_.isAscii &= rest.isAscii;
  to_ = end.value_or(size_);
  phase_ = Phase::loaded;
  return true;
}

bool Chunk::readMore() {
  // Two bytes past the limit leave a row that is too long, even without its line break.
  const uint64_t longestOverhang = uint64_t{file_.dialect.longestRow} + 2;
  const uint64_t overhang = std::min(size_ == 0 ? kFirstOverhang : uint64_t{size_ - border_} * 4, longestOverhang);
  const size_t wanted = border_ + overhang;
  if (buffer_.size() < wanted + size_t{2} * kPadding) buffer_.resize(wanted + size_t{2} * kPadding);
  char* const bytes = buffer_.as<char>() + kPadding;

  uint32_t size = size_;
  if (size == 0 && morsel_.begin == 0) bytes[size++] = '\n';
  const auto count = pass_.input->read(file_.firstByte + morsel_.begin + size - 1, {bytes + size, wanted - size});
  if (!count) return false;
  size_ = size + *count;

  isCut_ = size_ == wanted && overhang == longestOverhang;
  hasAllInput_ = size_ < wanted || isCut_;
  if (!hasAllInput_) return true;
  if (!isCut_ && file_.isStream()) file_.endAt(execution_, morsel_.begin + std::max(size_, 1U) - 1);
  if (size_ == 0 || !isLineBreak(bytes[size_ - 1])) bytes[size_++] = '\n';
  bytes[size_] = '\0';
  border_ = std::min(border_, size_);
  return true;
}

std::optional<uint32_t> Chunk::lineStartFrom(uint32_t offset) const {
  for (; offset <= settledSize(); ++offset) {
    if (endsLine(text() + offset - 1)) return offset;
  }
  return std::nullopt;
}

std::optional<uint32_t> Chunk::rowEndFrom(uint32_t offset, uint32_t limit) const {
  for (Place place = Place::quoted; offset < limit; ++offset) {
    place = file_.dialect.next(place, text()[offset]);
    if (place == Place::fieldStart && endsLine(text() + offset)) return offset + 1;
  }
  return std::nullopt;
}

Passage Chunk::passage() const {
  if (isCut_ && to_ == size_) return {LineStart::unknown, LineStart::unknown};
  Passage passage{.lineCount = survey_.lineCount};
  if (!survey_.hasQuotes) return passage;

  // Nearly any quoted field brings the two readings together, and then what came before it no longer matters. So try
  // the line of the last quote alone, and reach further back only while they differ.
  const std::string_view lines(text(), to_);
  const auto lastQuote = static_cast<uint32_t>(lines.rfind(file_.dialect.quote));
  for (uint64_t reach = 0;; reach = reach * 8 + 256) {
    uint32_t from = lastQuote - std::min<uint64_t>(reach, lastQuote - from_);
    while (!endsLine(text() + from - 1)) --from;
    passage.afterRow = follow(LineStart::row, from);
    passage.afterQuoted = follow(LineStart::quoted, from);
    if (passage.afterRow == passage.afterQuoted || from == from_) return passage;
  }
}

LineStart Chunk::follow(LineStart start, uint32_t from) const {
  const Dialect& dialect = file_.dialect;
  const char* const end = text() + to_;
  Place place = start == LineStart::row ? Place::fieldStart : Place::quoted;
  // Only a quote leads into quotes or out of them, so the lines that have none are skipped.
  for (const char* at = text() + from; at < end;) {
    const auto* quote = static_cast<const char*>(std::memchr(at, dialect.quote, end - at));
    if (!quote) break;
    const char* lineStart = quote;
    while (lineStart > at && !isLineBreak(lineStart[-1])) --lineStart;
    for (at = lineStart; at == lineStart || !isLineBreak(at[-1]); ++at) place = dialect.next(place, *at);
  }
  return isInQuotes(place) ? LineStart::quoted : LineStart::row;
}

uint64_t Chunk::lineAt(uint32_t offset) const {
  if (offset < counted_.offset || counted_.offset == 0) counted_ = {firstLineStart_, 0};
  counted_ = {offset, counted_.lines + file_.kernels.survey(text(), counted_.offset, offset, '"').lineCount};
  return file_.firstLine + entry_.line + counted_.lines;
}

}  // namespace morsel::csv
