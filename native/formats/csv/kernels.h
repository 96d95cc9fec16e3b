#pragma once

#include <cstdint>
#include <string_view>

#include "formats/csv/dialect.h"
#include "runtime/text.h"

namespace morsel::csv {

constexpr uint32_t kNowhere = UINT32_MAX;
/// Kernels may read this many bytes before and after the text that they are given.
constexpr uint32_t kPadding = 128;

/// What a stretch of text holds, which decides how much care it needs.
struct Survey {
  uint32_t lineCount = 0;
  bool hasQuotes = false;
  bool hasCarriageReturns = false;
  bool isAscii = true;
};

struct IndexRequest {
  const char* text;
  /// The start of a row.
  uint32_t from;
  uint32_t to;
  const Dialect& dialect;
  bool hasQuotes;
  bool hasReturns;
  /// Indexing stops soon after it has this many rows or fields.
  uint32_t enoughRows;
  uint32_t enoughFields;
  /// Receives the offset of the separator that ends each field. It has room for `enoughFields + kPadding`.
  uint32_t* ends;
};

struct Index {
  uint32_t fieldCount = 0;
  uint32_t rowCount = 0;
  /// Where text first follows a closing quote.
  uint32_t stray = kNowhere;
  /// False if no quoted field holds a doubled quote or an escape.
  bool hasEscapes = false;
  bool hasSpacesAfterQuotes = false;
};

/// One column of a batch. A field lies between two bounds, both excluded.
struct Fields {
  uint32_t begin(size_t row) const { return bounds[row * stride] + 1; }
  uint32_t end(size_t row) const { return bounds[row * stride + 1]; }
  std::string_view operator[](size_t row) const { return {text + begin(row), end(row) - begin(row)}; }
  Fields from(uint32_t row) const { return {text, bounds + row * stride, stride, count - row}; }

  const char* text;
  const uint32_t* bounds;
  size_t stride;
  uint32_t count;
};

/// Converts the numbers that are plain and not too long, and marks only those valid. Gives whether any other field has
/// text.
template <class T>
using NumberConverter = bool (*)(const Fields& fields, char point, T* values, uint8_t* valid);

/// The loops that touch every byte or every value, built for one instruction set.
struct Kernels {
  /// The best that this CPU runs, up to `widest`: 'portable', 'avx2' or 'avx512'.
  static const Kernels& upTo(std::string_view widest);

  Survey (*survey)(const char* text, uint32_t from, uint32_t to, char quote);
  bool (*isUtf8)(const char* text, uint32_t from, uint32_t to);
  Index (*index)(const IndexRequest& request);
  /// Makes views, and marks those valid that are not empty.
  void (*texts)(const Fields& fields, Text* values, uint8_t* valid);
  NumberConverter<int64_t> integers;
  /// For columns whose values mostly have ten characters or more.
  NumberConverter<int64_t> longIntegers;
  NumberConverter<double> doubles;
  NumberConverter<double> longDoubles;
  // Likewise for ISO 8601.
  bool (*dates)(const Fields& fields, int32_t* values, uint8_t* valid);
  bool (*timestamps)(const Fields& fields, bool hasOffset, int64_t* values, uint8_t* valid);
};

const Kernels& portableKernels();
#ifdef __x86_64__
const Kernels& avx2Kernels();
const Kernels& avx512Kernels();
#endif

}  // namespace morsel::csv
