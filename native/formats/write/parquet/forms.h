// For each way to store a value: the C++ type whose order is the column's, and its PLAIN encoding.
#pragma once

#include "formats/write/parquet/hybrid.h"
#include "formats/write/parquet/leaf.h"
#include "runtime/failure.h"
#include "runtime/time/calendar.h"

namespace morsel::write {

template <class T>
struct NumberForm {
  using Value = T;
  static void appendPlain(ByteBuffer& bytes, std::span<const T> values, const Leaf&) {
    bytes.append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
};

struct BooleanForm {
  using Value = uint8_t;
  static void appendPlain(ByteBuffer& bytes, std::span<const uint8_t> values, const Leaf&) {
    for (size_t at = 0; at < values.size(); at += 8) {
      uint8_t eight[8] = {};
      std::copy_n(&values[at], std::min<size_t>(values.size() - at, 8), eight);
      char* const next = bytes.reserve(1);
      packEight(next, eight, 1);
      bytes.endAt(next + 1);
    }
  }
};

struct BytesForm {
  using Value = Text;
  static void appendPlain(ByteBuffer& bytes, std::span<const Text> values, const Leaf&) {
    size_t size = 0;
    for (const Text& text : values) size += sizeof(uint32_t) + text.size();
    char* next = bytes.reserve(size);
    for (const Text& text : values) {
      // A short text is already its length and then its bytes.
      storeUnaligned(next, text);
      if (!text.isInline()) std::memcpy(next + sizeof(uint32_t), text.data(), text.size());
      next += sizeof(uint32_t) + text.size();
    }
    bytes.endAt(next);
  }
};

inline void putBigEndian(ByteBuffer& bytes, uint128 value) {
  bytes.put(__builtin_bswap64(static_cast<uint64_t>(value >> 64)));
  bytes.put(__builtin_bswap64(static_cast<uint64_t>(value)));
}

struct WideDecimalForm {
  using Value = int128;
  static void appendPlain(ByteBuffer& bytes, std::span<const int128> values, const Leaf& leaf) {
    constexpr int128 kLimit = int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
    for (const int128 value : values) {
      if (value <= -kLimit || value >= kLimit) {
        fail(ErrorCode::conversion,
             "The column \"" + leaf.path[0] + "\" has a number of 39 digits, and Parquet holds 38. Cast it to VARCHAR.",
             {{"column", leaf.path[0]}});
      }
      putBigEndian(bytes, value);
    }
  }
};

struct UuidForm {
  using Value = int128;
  static void appendPlain(ByteBuffer& bytes, std::span<const int128> values, const Leaf&) {
    for (const int128 value : values) putBigEndian(bytes, static_cast<uint128>(value) ^ (uint128{1} << 127));
  }
};

/** Months, days and milliseconds, all unsigned. They have no order, and so no bounds. */
struct IntervalForm {
  using Value = int128;
  static void appendPlain(ByteBuffer& bytes, std::span<const int128> values, const Leaf& leaf) {
    for (const int128 value : values) {
      const auto [months, days, microseconds] = std::bit_cast<time::Interval>(value);
      if (months < 0 || days < 0 || microseconds < 0 || microseconds % 1000 != 0 || microseconds / 1000 > UINT32_MAX) {
        fail(ErrorCode::conversion,
             "The column \"" + leaf.path[0] +
                 "\" has an interval that Parquet cannot hold: one that is negative, finer than a millisecond, or of "
                 "over 1,193 hours. Cast it to VARCHAR.",
             {{"column", leaf.path[0]}});
      }
      bytes.put(months);
      bytes.put(days);
      bytes.put(static_cast<uint32_t>(microseconds / 1000));
    }
  }
};

}  // namespace morsel::write
