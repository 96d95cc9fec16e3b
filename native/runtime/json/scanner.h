// The grammar of JSON, for the file reader and the SQL functions alike: RFC 8259, and trailing commas, NaN and
// Infinity. Nothing is built: each step checks what it passes over, and gives the position after it.
#pragma once

#include <hwy/highway.h>

#include <bit>
#include <string_view>

#include "runtime/json/index.h"
#include "runtime/nested/elements.h"
#include "runtime/text/ascii.h"

namespace morsel::json {

/// A text to scan is UTF-8 and ends with a zero byte, and this many bytes can be read on each side of it.
constexpr size_t kPadding = 128;
/// Scanning recurses once for each level.
constexpr uint32_t kDeepest = 1000;
/// A double keeps any decimal of this many digits.
constexpr uint32_t kExactDigits = 15;

namespace simd {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::Full128<uint8_t>;
constexpr uint32_t kWidth = 16;

inline auto load(const char* at) { return hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(at)); }
inline auto all(uint8_t byte) { return hn::Set(Bytes(), byte); }

template <class Mask>
uint32_t bitsOf(Mask mask) {
  uint8_t bits[8] = {};
  hn::StoreMaskBits(Bytes(), mask, bits);
  return loadUnaligned<uint16_t>(bits);
}

/// A bit for each of 32 bytes that passes the test.
template <class Test>
[[gnu::always_inline]] inline uint32_t bitsWhere(const char* at, Test test) {
  return bitsOf(test(load(at))) | bitsOf(test(load(at + kWidth))) << kWidth;
}

inline uint32_t equalBytes(const char* left, const char* right) { return bitsOf(hn::Eq(load(left), load(right))); }

inline auto isDigit(hn::Vec<Bytes> bytes) {
  const auto values = hn::Sub(bytes, all('0'));
  return hn::Eq(hn::Min(values, all(9)), values);
}

[[gnu::always_inline]] inline uint32_t digits(const char* at) {
  return bitsWhere(at, [](auto bytes) { return isDigit(bytes); });
}

/// Quotes, backslashes and control characters.
[[gnu::always_inline]] inline uint32_t stringStops(const char* at) {
  return bitsWhere(at, [](auto bytes) {
    // Flipping one bit makes the quote a space, next to the control characters.
    const auto flipped = hn::Xor(bytes, all('"' ^ ' '));
    return hn::Or(hn::Eq(hn::Min(flipped, all(' ')), flipped), hn::Eq(bytes, all('\\')));
  });
}

}  // namespace simd

inline bool isBlank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

[[gnu::always_inline]] inline const char* skipBlanks(const char* at) {
  while (*at <= ' ' && isBlank(*at)) ++at;
  return at;
}

[[gnu::always_inline]] inline bool isNull(const char* at) { return std::memcmp(at, "null", 4) == 0; }

/// Each token's `end` is null where it is malformed.
struct String {
  /// What lies between the quotes.
  std::string_view written() const { return {begin + 1, end - 1}; }
  /// The same without escapes, in `scratch` if there were any.
  std::string_view text(ByteRun& scratch) const { return hasEscapes ? unescaped(scratch) : written(); }
  std::string_view unescaped(ByteRun& scratch) const;

  const char* begin;
  const char* end;
  bool hasEscapes;
};

struct Number {
  const char* end;
  /// The digits before the point and after it.
  uint32_t whole;
  uint32_t fraction;
  /// False with an exponent, and for NaN and Infinity.
  bool isPlain;

  bool isInteger() const { return isPlain && fraction == 0; }
};

/// Each step takes the first byte of what it reads. It gives null for malformed text, and `fault` then says why.
class Scanner {
 public:
  struct Fault {
    const char* at = nullptr;
    const char* problem = nullptr;
    bool isTooDeep = false;
  };

  /// Finds beforehand where the strings of a text may end, so that each need not wait for the search of the one before.
  /// Then that text alone may be scanned, and only forwards. The index is kept in `room`.
  void index(std::string_view text, BudgetVector<uint32_t>& room) {
    constexpr size_t kLongestIndexed = 64 << 10;
    stop_ = nullptr;
    if (text.size() > kLongestIndexed) return;
    if (room.size() < text.size() + kPadding) room.resize(text.size() + kPadding);
    indexed_ = text.data();
    stop_ = room.data();
    indexStops(indexed_, text.size() + 1, room.data() + 1);
  }

  std::nullptr_t refuse(const char* at, const char* problem) {
    fault = {at, problem};
    return nullptr;
  }

  [[gnu::always_inline]] String string(const char* begin) {
    if (stop_) {
      const auto* stop = stop_ + 1;
      while (indexed_ + *stop <= begin) ++stop;
      stop_ = stop;
      if (indexed_[*stop] == '"') [[likely]]
        return {begin, indexed_ + *stop + 1, false};
    }
    bool hasEscapes = false;
    for (const char* at = begin + 1;;) {
      const uint32_t stops = simd::stringStops(at);
      if (stops == 0) {
        at += 2 * size_t{simd::kWidth};
        continue;
      }
      at += std::countr_zero(stops);
      if (*at == '"') [[likely]]
        return {begin, at + 1, hasEscapes};
      hasEscapes = true;
      at = escape(at);
      if (!at) return {begin, nullptr, true};
    }
  }

  /// Takes no branch on the sign or the lengths of a plain number.
  [[gnu::always_inline]] Number number(const char* begin) {
    const uint32_t sign = *begin == '-';
    const uint64_t others = ~uint64_t{simd::digits(begin)} & ~uint64_t{sign};
    const auto point = static_cast<uint32_t>(std::countr_zero(others));
    const uint32_t whole = point - sign;
    const bool hasPoint = begin[point] == '.';
    const uint32_t end = hasPoint ? std::countr_zero(others & (others - 1)) : point;
    const uint32_t fraction = end - point - hasPoint;
    const bool isOdd = (whole == 0) | ((begin[sign] == '0') & (whole > 1)) | (hasPoint & (fraction == 0)) |
                       (end >= 2 * simd::kWidth) | ((begin[end] | ' ') == 'e');
    if (isOdd) [[unlikely]]
      return anyNumber(begin);
    return {begin + end, whole, fraction, true};
  }

  /// Takes no branch on which it is. The text starts with `t` or `f`.
  [[gnu::always_inline]] const char* boolean(const char* at) {
    const size_t isFalse = *at == 'f';
    if (loadUnaligned<uint32_t>(at + isFalse) != loadUnaligned<uint32_t>(&"truealse"[4 * isFalse])) [[unlikely]]
      return refuse(at, kNoValue);
    return at + 4 + isFalse;
  }

  /// Any value, within `depth` arrays and objects.
  [[gnu::always_inline]] const char* value(const char* at, uint32_t depth) {
    if (*at == '"') return string(at).end;
    if (*at <= '9') return skipNumber(at);
    if ((*at | ' ') == '{') return container(at, depth);
    if (*at == 'n' && isNull(at)) return at + 4;
    return ((*at == 't') | (*at == 'f')) ? boolean(at) : anyNumber(at).end;
  }

  /// Reads a key and its colon, and gives the start of the value.
  [[gnu::always_inline]] const char* member(const char* at, String& key) {
    if (*at != '"') [[unlikely]]
      return refuse(at, "expected a key in double quotes");
    key = string(at);
    if (!key.end) [[unlikely]]
      return nullptr;
    if (*key.end == ':') [[likely]]
      return skipBlanks(key.end + 1);
    at = skipBlanks(key.end);
    return *at == ':' ? skipBlanks(at + 1) : refuse(at, "expected a colon");
  }

  /// From the end of an item to the start of the next, or to the `close` that ends them.
  [[gnu::always_inline]] const char* nextItem(const char* at, char close) {
    if (*at == ',') return skipBlanks(at + 1);
    at = skipBlanks(at);
    if (*at == ',') return skipBlanks(at + 1);
    return *at == close ? at : refuse(at, close == '}' ? "expected a comma or }" : "expected a comma or ]");
  }

  /// `visit(at)` reads each element of an array, and gives its end.
  template <class Visit>
  [[gnu::always_inline]] const char* elements(const char* at, Visit visit) {
    return items(at, ']', visit);
  }

  /// `visit(key, at)` reads each value of an object, and gives its end.
  template <class Visit>
  [[gnu::always_inline]] const char* members(const char* at, Visit visit) {
    return items(at, '}', [&](const char* item) __attribute__((always_inline)) {
      String key{};
      item = member(item, key);
      return item ? visit(key, item) : nullptr;
    });
  }

  /// Whether an array or object may open within `depth` others.
  bool mayOpen(const char* at, uint32_t depth) {
    if (depth >= kDeepest) fault = {at, "it is nested more than 1000 levels deep", true};
    return depth < kDeepest;
  }

  Fault fault;

 private:
  static constexpr const char* kNoValue = "expected a value";

  template <class Visit>
  [[gnu::always_inline]] const char* items(const char* at, char close, Visit visit) {
    for (at = skipBlanks(at + 1); *at != close;) {
      at = visit(at);
      if (at) at = nextItem(at, close);
      if (!at) [[unlikely]]
        return nullptr;
    }
    return at + 1;
  }

  /// Takes fewer instructions than `number` for the commonest kind: short, with no sign and no zero in front.
  [[gnu::always_inline]] const char* skipNumber(const char* begin) {
    const uint32_t others = ~simd::bitsOf(simd::isDigit(simd::load(begin)));
    const char* end = begin + std::countr_zero(others);
    if (static_cast<uint8_t>(*begin - '1') < 9) {
      if (*end == '.' && isDigit(end[1])) end = begin + std::countr_zero(others & (others - 1));
      if (end < begin + simd::kWidth && *end != '.' && (*end | ' ') != 'e') [[likely]]
        return end;
    }
    return number(begin).end;
  }

  const char* container(const char* at, uint32_t depth);
  const char* escape(const char* at);
  Number anyNumber(const char* begin);

  const char* indexed_ = nullptr;
  /// The last of its stops that was passed. Null without an index.
  const uint32_t* stop_ = nullptr;
};

/// Appends a well-formed value as it is written, but for the blanks between its tokens.
void appendCompact(ByteRun& output, std::string_view value);

}  // namespace morsel::json
