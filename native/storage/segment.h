#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "memory/allocator.h"
#include "memory/buffer.h"
#include "runtime/sketch.h"
#include "storage/dictionary.h"
#include "storage/kernels.h"

namespace morsel::storage {

enum class Encoding : uint8_t {
  /// Every row is NULL, and nothing is stored.
  absent,
  /// Booleans, floats and text, as registers hold them.
  plain,
  integer,
  scaled,
  /// Unsigned codes.
  dictionary,
};
constexpr std::array<std::string_view, 5> kEncodingNames = {"absent", "plain", "integer", "scaled", "dictionary"};

struct Format {
  /// How registers hold values of a type.
  static Format of(Type type) { return {isInteger(type) ? Encoding::integer : Encoding::plain, type}; }
  bool operator==(const Format&) const = default;

  Encoding encoding = Encoding::absent;
  Type storage = Type::i8;
  int scale = 0;
};

/// The rows whose bounds are kept apart, so that a scan can skip them.
constexpr uint32_t kBlockRows = kVectorSize;

struct BlockBounds {
  int64_t min;
  int64_t max;
};

/// One column of a segment. Under NULL lies a value within `bounds`, a valid code, zero or the empty text.
struct Chunk {
  const std::byte* valuesAt(size_t row) const { return values.data() + row * widthOf(format.storage); }
  /// Null where no row is NULL.
  const uint8_t* validityAt(size_t row) const { return nulls > 0 ? validity.as<uint8_t>() + row : nullptr; }

  Format format;
  uint32_t nulls = 0;
  /// Of the integers or codes.
  Bounds bounds;
  Buffer values;
  Buffer validity;
  /// The bytes of long plain texts.
  Buffer heap;
  /// A BlockBounds for each block, where there are several blocks of integers of up to 64 bits.
  Buffer blocks;
  std::shared_ptr<Dictionary> dictionary;
  /// Of many plain texts or widely spread integers, where a sample of skewed values would miss most. Otherwise null.
  std::unique_ptr<Sketch> sketch;
};

/// Some rows of a table, which never change.
struct Segment {
  explicit Segment(const BudgetPtr& budget) : chunks(budget) {}

  BudgetVector<Chunk> chunks;
  uint32_t rows = 0;
  /// See `Schema::weightOf`.
  size_t weight = 0;
  int node = 0;
};
using SegmentPtr = std::shared_ptr<const Segment>;

}  // namespace morsel::storage
