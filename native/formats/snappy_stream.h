// A stream is its plain length, and then elements: literals, and copies of earlier output. Each begins with a tag byte,
// whose low two bits give its kind.
#pragma once

#include <algorithm>

#include "formats/instructions.h"
#include "runtime/types.h"

namespace morsel::snappy_stream {

enum Kind : uint8_t { kLiteral, kShortCopy, kCopy, kFarCopy };
/// A literal whose tag says this or more has its length in the bytes that follow.
constexpr uint32_t kLongLiteral = 60;

struct Stream {
  size_t inLeft() const { return inEnd - in; }
  size_t outLeft() const { return outEnd - out; }

  bool takeNumber(size_t bytes, size_t& number) {
    if (bytes > inLeft()) return false;
    number = 0;
    for (size_t index = 0; index < bytes; ++index) number |= size_t{*in++} << index * 8;
    return true;
  }

  /// Any one element, touching no byte that it need not.
  bool step() {
    const uint32_t tag = *in++;
    size_t length = tag >> 2;
    if ((tag & 3) == kLiteral) {
      if (length >= kLongLiteral && !takeNumber(length - kLongLiteral + 1, length)) return false;
      ++length;
      if (length > inLeft() || length > outLeft()) return false;
      out = std::copy_n(in, length, out);
      in += length;
      return true;
    }
    size_t offset = 0;
    if (!takeNumber((tag & 3) == kFarCopy ? 4 : tag & 3, offset)) return false;
    if ((tag & 3) == kShortCopy) offset |= tag >> 5 << 8;
    length = (tag & 3) == kShortCopy ? (length & 7) + 4 : length + 1;
    if (offset - 1 >= static_cast<size_t>(out - outStart) || length > outLeft()) return false;
    for (const uint8_t* end = out + length; out < end; ++out) *out = *(out - offset);
    return true;
  }

  const uint8_t* in;
  const uint8_t* inEnd;
  uint8_t* outStart;
  uint8_t* out;
  uint8_t* outEnd;
};

constexpr size_t kBlock = 64;
/// The elements that begin in a block may be read, with whole vectors, this far from its start.
constexpr size_t kBlockReach = 2 * kBlock + 8;

#if defined(__x86_64__)
/// Goes on until the ends are near or an element is unusual. Gives false if the stream is broken.
MORSEL_WITH_AVX512 bool runInBatches(Stream& stream);
/// Goes on until the ends are near or unusual elements are common. Gives false if the stream is broken.
MORSEL_WITH_AVX2 bool runInWindows(Stream& stream);
#endif

}  // namespace morsel::snappy_stream
