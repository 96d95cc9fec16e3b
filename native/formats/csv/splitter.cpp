#include "formats/csv/splitter.h"

#include <algorithm>

#include "formats/excerpt.h"

namespace morsel::csv {
namespace {

/// Wide rows come in shorter vectors, so that their bounds and their text stay in the cache from column to column.
constexpr uint32_t kFieldsPerBatch = 32 << 10;

}  // namespace

Splitter::Splitter(const File& file, const BudgetPtr& budget)
    : dialect_(file.dialect),
      kernels_(file.kernels),
      budget_(budget),
      enoughFields_(std::max(kFieldsPerBatch, dialect_.columnCount + 1)),
      bounds_(budget, sizeof(uint32_t) * (1 + enoughFields_ + kPadding)) {}

void Splitter::begin(const Chunk& chunk) {
  chunk_ = &chunk;
  const bool isValid = chunk.survey().isAscii || kernels_.isUtf8(chunk.text(), chunk.from(), chunk.to());
  invalidByte_ = isValid ? kNowhere : findInvalidByte(chunk.from());
}

uint32_t Splitter::findInvalidByte(uint32_t from) const {
  return from + validUtf8Prefix({chunk_->text() + from, chunk_->to() - from});
}

Batch Splitter::split(uint32_t from, uint32_t mostRows) {
  if (invalidByte_ < from) invalidByte_ = findInvalidByte(from);
  const Survey& survey = chunk_->survey();
  auto* const bounds = bounds_.as<uint32_t>();
  bounds[0] = from - 1;
  const Index index = kernels_.index({chunk_->text(), from, chunk_->to(), dialect_, survey.hasQuotes,
                                      survey.hasCarriageReturns, mostRows, enoughFields_, bounds + 1});
  Batch batch{
      .text = chunk_->text(),
      .bounds = bounds,
      .stride = dialect_.columnCount,
      .end = from,
      .hasQuotes = survey.hasQuotes,
      .hasEscapes = index.hasEscapes,
      .hasSpacesAfterQuotes = index.hasSpacesAfterQuotes,
      .hasCarriageReturns = survey.hasCarriageReturns,
  };
  const uint32_t firstFault = std::min(index.stray, invalidByte_);
  if (firstFault > bounds[index.fieldCount] && isRegular(index)) {
    batch.rowCount = std::min(index.rowCount, mostRows);
    batch.end = batch.rowStart(batch.rowCount);
  } else {
    sortOut(index, firstFault, mostRows, batch);
  }
  return batch;
}

/// If a line break ends every `columnCount`th field, and there are no more line breaks than that, every row is whole.
bool Splitter::isRegular(const Index& index) const {
  const size_t width = dialect_.columnCount;
  const size_t fieldCount = index.rowCount * width;
  if (fieldCount > index.fieldCount) return false;
  const auto* const bounds = bounds_.as<uint32_t>();
  const char* const text = chunk_->text();
  const char delimiter = dialect_.delimiter;
  bool isBroken = false;
  uint32_t shortest = UINT32_MAX;
  uint32_t longest = 0;
  for (size_t field = width; field <= fieldCount; field += width) {
    const uint32_t length = bounds[field] - bounds[field - width];
    isBroken |= text[bounds[field]] == delimiter;
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  const bool quotesNulls = dialect_.allowsQuotedNulls && chunk_->survey().hasQuotes;
  const size_t emptyFieldBytes = quotesNulls ? 3 : dialect_.skipsSpaces ? 2 : 1;
  const size_t longestEmptyRow = width * emptyFieldBytes + chunk_->survey().hasCarriageReturns;
  return !isBroken && longest <= dialect_.longestRow && (shortest > longestEmptyRow || dialect_.keepsEmptyRows);
}

void Splitter::sortOut(const Index& index, uint32_t firstFault, uint32_t mostRows, Batch& batch) {
  if (!keptBounds_.data()) keptBounds_ = Buffer(budget_, sizeof(uint32_t) * enoughFields_);
  const uint32_t width = dialect_.columnCount;
  batch.bounds = keptBounds_.as<uint32_t>();
  batch.stride = width + 1;
  mostRows = std::min(mostRows, enoughFields_ / (width + 1));

  const uint32_t* bounds = bounds_.as<uint32_t>();
  for (uint32_t row = 0; row < index.rowCount && batch.rowCount < mostRows; ++row) {
    uint32_t fieldCount = 1;
    while (batch.text[bounds[fieldCount]] == dialect_.delimiter) ++fieldCount;
    const uint32_t last = bounds[fieldCount];
    if (last >= firstFault || last - bounds[0] > dialect_.longestRow) return;
    const bool empty = isEmpty(bounds, fieldCount);
    if (!empty && (fieldCount > width || (fieldCount < width && !dialect_.padsShortRows))) return;
    if (!empty || dialect_.keepsEmptyRows) {
      uint32_t* const kept = keptBounds_.as<uint32_t>() + batch.rowCount++ * batch.stride;
      const uint32_t present = empty ? 0 : fieldCount;
      std::copy_n(bounds, present + 1, kept);
      std::fill(kept + present + 1, kept + width + 1, bounds[present]);
      batch.hasMissingFields |= present < width;
    }
    bounds += fieldCount;
    batch.end = last + 1;
  }
}

/// Spaces alone make a value in a whole row, unless the dialect skips them.
bool Splitter::isEmpty(const uint32_t* bounds, uint32_t fieldCount) const {
  const bool isWhole = fieldCount == dialect_.columnCount;
  const uint32_t length = bounds[fieldCount] - bounds[0] - 1;
  const bool allowsSpaces = !isWhole || (dialect_.skipsSpaces && length <= 2 * fieldCount);
  const char* const row = chunk_->text() + bounds[0] + 1;
  // In a single column, a pair of quotes is how writers keep a NULL from looking like a blank line.
  if (dialect_.allowsQuotedNulls && fieldCount > 1 && *row == dialect_.quote) {
    const auto isPair = [&](uint32_t bound) {
      const char* const field = chunk_->text() + bound + 1;
      return field[0] == dialect_.quote && field[1] == dialect_.quote && field[2] != dialect_.quote;
    };
    return std::all_of(bounds, bounds + fieldCount, isPair);
  }
  return std::all_of(row, row + length, [&](char byte) {
    return byte == dialect_.delimiter || byte == '\r' || (allowsSpaces && (byte == ' ' || byte == '\t'));
  });
}

}  // namespace morsel::csv
