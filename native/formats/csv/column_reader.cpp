#include "formats/csv/column_reader.h"

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>

namespace morsel::csv {
namespace {

/// The bound of a row's last field is the last byte of its line break.
uint32_t withoutReturn(const char* text, uint32_t end) {
  return end - (loadUnaligned<uint16_t>(text + end - 1) == ('\r' | '\n' << 8));
}

/// Looks at 32 bytes at once, and takes it that a longer text does hold the byte.
bool mayHold(const char* text, size_t length, char byte) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::FixedTag<uint8_t, 16> tag;
  uint64_t found = uint64_t{1} << 32;
  for (const size_t offset : {0, 16}) {
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text) + offset), hn::Set(tag, byte)),
                      bits.data());
    found |= uint64_t{loadUnaligned<uint16_t>(bits.data())} << offset;
  }
  return static_cast<size_t>(std::countr_zero(found)) < length;
}

}  // namespace

ColumnReader::ColumnReader(const File& file, const Spec& spec, size_t firstOutput)
    : dialect_(file.dialect),
      kernels_(file.kernels),
      index_(spec["index"].size()),
      firstOutput_(firstOutput),
      parser_(spec) {}

uint32_t ColumnReader::read(Call& call, const Batch& batch, uint32_t* scratch) const {
  auto* const valid = call.output<uint8_t>(firstOutput_ + 1);
  const bool mayEndInReturn = batch.hasCarriageReturns && index_ + 1 == dialect_.columnCount;
  const bool isTidy =
      !batch.hasMissingFields && !batch.hasSpacesAfterQuotes && !dialect_.skipsSpaces && dialect_.nullTexts.empty();
  Fields fields = batch.column(index_);
  // No kernel takes a value in quotes, so those that a column has here and there can be left to `parseRest`.
  const bool needsUnquoting = batch.hasQuotes && (parser_.isText() || seemsQuoted(fields));
  const bool isBare = isTidy && !needsUnquoting && !mayEndInReturn;
  if (!isBare) fields = isTidy ? unquoteAll(fields, scratch, valid) : stripAll(batch, scratch, valid);
  if (parser_.isText()) {
    std::array<uint8_t, kVectorSize> unused;
    kernels_.texts(fields, call.output<Text>(firstOutput_), isBare ? valid : unused.data());
    if (batch.hasEscapes) unescapeAll(call, batch, call.output<Text>(firstOutput_));
    return batch.rowCount;
  }
  const size_t width = widthOf(call.outputType(firstOutput_));
  const std::span values(call.output<std::byte>(firstOutput_), fields.count * width);
  if (!parser_.parsePlainColumn(kernels_, fields, values, valid)) return batch.rowCount;
  return parseRest(call, batch, fields);
}

bool ColumnReader::seemsQuoted(const Fields& fields) const {
  constexpr uint32_t kLookedAt = 4;
  for (uint32_t row = 0; row < std::min(fields.count, kLookedAt); ++row) {
    if (fields.text[fields.begin(row)] == dialect_.quote) return true;
  }
  return false;
}

uint32_t ColumnReader::parseRest(Call& call, const Batch& batch, const Fields& fields) const {
  auto* const valid = call.output<uint8_t>(firstOutput_ + 1);
  auto* const values = call.output<std::byte>(firstOutput_);
  const size_t width = widthOf(call.outputType(firstOutput_));
  // Listing the rows first spares a branch that no CPU could predict.
  std::array<uint16_t, kVectorSize> rows;
  size_t count = 0;
  for (uint32_t row = 0; row < fields.count; ++row) {
    rows[count] = row;
    count += (valid[row] == 0) & (fields.begin(row) != fields.end(row));
  }
  for (const uint16_t row : std::span(rows).first(count)) {
    const std::string_view text = trimSpaces(valueAt(batch, row));
    if (text.empty()) continue;
    if (!parser_.parse(text, {values + row * width, width})) return row;
    valid[row] = 1;
  }
  return fields.count;
}

Fields ColumnReader::unquoteAll(const Fields fields, uint32_t* scratch, uint8_t* valid) const {
  const char quote = dialect_.quote;
  const bool quotesMakeValue = !dialect_.allowsQuotedNulls;
  for (size_t row = 0; row < fields.count; ++row) {
    const uint32_t begin = fields.begin(row);
    const uint32_t end = withoutReturn(fields.text, fields.end(row));
    const uint32_t quotes = fields.text[begin] == quote;
    scratch[2 * row] = begin + quotes - 1;
    scratch[2 * row + 1] = end - quotes;
    valid[row] = end - begin > (quotesMakeValue ? 0 : 2 * quotes);
  }
  return {fields.text, scratch, 2, fields.count};
}

inline ColumnReader::Span ColumnReader::strip(const Batch& batch, const Fields& fields, uint32_t row) const {
  const char* const text = batch.text;
  uint32_t begin = fields.begin(row);
  uint32_t end = withoutReturn(text, fields.end(row));
  if (end < begin) return {begin, begin, false};
  while (dialect_.skipsSpaces && text[begin] == ' ' && begin < end) ++begin;
  const bool isQuoted = text[begin] == dialect_.quote;
  while (isQuoted && text[end - 1] == ' ') --end;
  return {begin + isQuoted, end - isQuoted, isQuoted};
}

inline bool ColumnReader::isNull(const char* text, Span span) const {
  const bool isProtected = span.isQuoted & !dialect_.allowsQuotedNulls & parser_.isText();
  if (dialect_.nullTexts.empty()) return !isProtected & (span.begin == span.end);
  const std::string_view value(text + span.begin, span.end - span.begin);
  return !isProtected && std::ranges::find(dialect_.nullTexts, value) != dialect_.nullTexts.end();
}

Fields ColumnReader::stripAll(const Batch& batch, uint32_t* scratch, uint8_t* valid) const {
  const Fields fields = batch.column(index_);
  for (uint32_t row = 0; row < fields.count; ++row) {
    const Span span = strip(batch, fields, row);
    const bool isMissing = fields.end(row) < fields.begin(row);
    const bool hasValue = !isNull(batch.text, span) & !isMissing;
    valid[row] = hasValue;
    scratch[size_t{2} * row] = span.begin - 1;
    scratch[size_t{2} * row + 1] = hasValue ? span.end : span.begin;
  }
  return {batch.text, scratch, 2, fields.count};
}

void ColumnReader::unescapeAll(Call& call, const Batch& batch, Text* values) const {
  const Fields fields = batch.column(index_);
  const auto isEscaping = [&](char byte) { return byte == dialect_.quote || byte == dialect_.escape; };
  const char quote = dialect_.quote;
  const bool isUsual = !dialect_.skipsSpaces && dialect_.escape == Dialect::kNone;
  for (uint32_t row = 0; row < fields.count; ++row) {
    if (isUsual && !mayHold(batch.text + fields.begin(row) + 1, values[row].size(), quote)) continue;
    if (!dialect_.skipsSpaces && batch.text[fields.begin(row)] != quote) continue;
    const Span span = strip(batch, fields, row);
    const std::string_view escaped(batch.text + span.begin, values[row].size());
    if (!span.isQuoted) continue;
    const bool hasEscape = dialect_.escape != Dialect::kNone && escaped.find(dialect_.escape) != std::string_view::npos;
    if (!hasEscape && escaped.find(dialect_.quote) == std::string_view::npos) continue;
    char* const value = call.allocateText(escaped.size());
    size_t length = 0;
    for (size_t offset = 0; offset < escaped.size(); ++offset) {
      // Before anything but a quote or itself, the escape character is plain text, as in a Windows path.
      offset += isEscaping(escaped[offset]) && offset + 1 < escaped.size() && isEscaping(escaped[offset + 1]);
      value[length++] = escaped[offset];
    }
    values[row] = Text::of(value, length);
  }
}

std::string_view ColumnReader::valueAt(const Batch& batch, uint32_t row) const {
  const Span span = strip(batch, batch.column(index_), row);
  return {batch.text + span.begin, span.end - span.begin};
}

}  // namespace morsel::csv
