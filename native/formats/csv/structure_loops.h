// The loops that find rows and fields, 64 bytes at a time. Each instruction set supplies `Simd`, with
//   match(bytes, byte)       a bit for each of 64 bytes that equals `byte`
//   nonAscii(bytes)          a bit for each that is 0x80 or more
//   below(bytes, byte)       a bit for each from 0x80 up to but not including `byte`
//   parity(bits)             each bit set to the parity of the bits up to and including it
//   flatten(bits, base, out) writes `base + position` for each set bit, and may write up to 64 entries
// and inlines these loops into functions of its own, so that they are built for it too.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "formats/csv/kernels.h"

namespace morsel::csv {

constexpr uint32_t kBlockBytes = 64;

inline uint64_t firstBits(uint32_t count) { return count >= kBlockBytes ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

/// A `parity` for instruction sets without carry-less multiplication.
inline uint64_t prefixParity(uint64_t bits) {
#pragma GCC unroll 6
  for (uint32_t shift = 1; shift < kBlockBytes; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// A `flatten` for instruction sets that cannot compress a vector. Whole groups spare a branch on each bit.
inline void flattenBits(uint64_t bits, uint32_t base, uint32_t* out) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  const auto flattenGroup = [&] {
#pragma GCC unroll 4
    for (int entry = 0; entry < 4; ++entry, bits &= bits - 1) *out++ = base + std::countr_zero(bits | kTopBit);
  };
  flattenGroup();
  flattenGroup();
  flattenGroup();
  while (bits != 0) flattenGroup();
}

template <class Simd>
uint64_t lineEnds(const char* block, bool hasReturns = true) {
  if (!hasReturns) return Simd::match(block, '\n');
  return Simd::match(block, '\n') | (Simd::match(block, '\r') & ~Simd::match(block + 1, '\n'));
}

template <class Simd>
Survey surveyLoop(const char* text, uint32_t from, uint32_t to, char quote) {
  uint64_t quotes = 0;
  uint64_t returns = 0;
  uint64_t nonAscii = 0;
  uint32_t lineCount = 0;
  const auto surveyBlock = [&](const char* block, uint64_t inRange) {
    quotes |= Simd::match(block, quote) & inRange;
    returns |= Simd::match(block, '\r') & inRange;
    nonAscii |= Simd::nonAscii(block) & inRange;
    lineCount += std::popcount(lineEnds<Simd>(block) & inRange);
  };
  uint32_t at = from;
  for (; at + kBlockBytes <= to; at += kBlockBytes) surveyBlock(text + at, ~uint64_t{0});
  surveyBlock(text + at, firstBits(to - at));
  return {lineCount, quotes != 0 && quote != Dialect::kNone, returns != 0, nonAscii == 0};
}

/// Table 3-7 of the Unicode standard. The text ends in a line break, so no sequence is left open.
template <class Simd>
bool utf8Loop(const char* text, uint32_t from, uint32_t to) {
  uint64_t broken = 0;
  uint64_t owed = 0;
  for (uint32_t at = from; at < to; at += kBlockBytes) {
    const char* block = text + at;
    const uint64_t nonAscii = Simd::nonAscii(block);
    const uint64_t continuations = Simd::below(block, 0xC0);
    const uint64_t leads = nonAscii & ~continuations;
    const uint64_t longLeads = nonAscii & ~Simd::below(block, 0xE0);
    const uint64_t longestLeads = nonAscii & ~Simd::below(block, 0xF0);
    const uint64_t expected = owed | leads << 1 | longLeads << 2 | longestLeads << 3;
    owed = leads >> 63 | longLeads >> 62 | longestLeads >> 61;

    const uint64_t lowSecond = Simd::below(block + 1, 0xA0);
    uint64_t faults = (expected ^ continuations) | (leads & Simd::below(block, 0xC2)) |
                      (Simd::match(block, '\xE0') & lowSecond) | (Simd::match(block, '\xED') & ~lowSecond);
    if (longestLeads != 0) {
      const uint64_t lowestSecond = Simd::below(block + 1, 0x90);
      faults |= (longestLeads & ~Simd::below(block, 0xF5)) | (Simd::match(block, '\xF0') & lowestSecond) |
                (Simd::match(block, '\xF4') & ~lowestSecond);
    }
    broken |= faults & firstBits(to - at);
  }
  return broken == 0;
}

/// Follows quotes from block to block.
template <class Simd>
class QuoteTracker {
 public:
  QuoteTracker(const Dialect& dialect, Index& index) : dialect_(dialect), index_(index) {}

  /// The bytes of a block that lie within quotes. Counting quotes is right so long as each opens a field, closes one
  /// or is doubled. That is checked, and any other block is read a byte at a time.
  uint64_t quotedBytes(const char* text, uint32_t at, uint32_t length, bool hasReturns) {
    const char* block = text + at;
    const uint64_t inRange = firstBits(length);
    const uint64_t quotes = Simd::match(block, quote_) & inRange;
    const uint64_t quoted = Simd::parity(quotes) ^ -wasQuoted_;
    const uint64_t opening = quotes & quoted;
    const uint64_t closing = quotes & ~quoted;
    const uint64_t separators =
        (Simd::match(block, delimiter_) | Simd::match(block, '\n') | (hasReturns ? Simd::match(block, '\r') : 0)) &
        ~quoted;
    const uint64_t afterClosing = closing << 1 | wasClosed_;
    const uint64_t misplaced = (opening & ~(separators << 1 | wasAtFieldStart_ | afterClosing)) |
                               (afterClosing & ~(separators | opening) & inRange);
    if (misplaced != 0 || needsCare_) [[unlikely]] {
      if (misplaced != 0 || place_ == Place::escaped || place_ == Place::trailing || isSpecial(block)) {
        return readSlowly(text, at, length);
      }
    }
    index_.hasEscapes |= (opening & afterClosing) != 0;
    wasQuoted_ = quoted >> 63;
    wasClosed_ = closing >> 63;
    wasAtFieldStart_ = separators >> 63;
    return quoted;
  }

 private:
  bool hasSpecials() const { return dialect_.escape != Dialect::kNone || dialect_.skipsSpaces; }
  bool isSpecial(const char* block) const {
    return Simd::match(block, dialect_.escape) != 0 || (dialect_.skipsSpaces && block[kBlockBytes - 1] == ' ');
  }

  uint64_t readSlowly(const char* text, uint32_t at, uint32_t length) {
    Place place = place_;
    if (place != Place::escaped && place != Place::trailing) {
      place = wasQuoted_ ? Place::quoted : wasClosed_ ? Place::closed : Place::unquoted;
      if (wasAtFieldStart_) place = Place::fieldStart;
    }
    uint64_t quoted = 0;
    for (uint32_t offset = 0; offset < std::min(length, kBlockBytes); ++offset) {
      const Place next = dialect_.next(place, text[at + offset]);
      if (isStray(place, next)) index_.stray = std::min(index_.stray, at + offset);
      index_.hasSpacesAfterQuotes |= next == Place::trailing;
      quoted |= uint64_t{isInQuotes(next)} << offset;
      place = next;
    }
    place_ = place;
    wasQuoted_ = place == Place::quoted;
    wasClosed_ = place == Place::closed;
    wasAtFieldStart_ = place == Place::fieldStart;
    needsCare_ = hasSpecials() || place == Place::trailing;
    index_.hasEscapes = true;
    return quoted;
  }

  const Dialect& dialect_;
  // Copies, which no store can alias.
  const char quote_ = dialect_.quote;
  const char delimiter_ = dialect_.delimiter;
  Index& index_;
  // The place at the end of the last block, as bits to shift in.
  uint64_t wasQuoted_ = 0;
  uint64_t wasClosed_ = 0;
  uint64_t wasAtFieldStart_ = 1;
  /// The place after the last slow block. It matters only where those bits cannot tell it.
  Place place_ = Place::fieldStart;
  bool needsCare_ = hasSpecials();
};

template <class Simd, bool kHasQuotes, bool kHasReturns>
Index indexBlocks(const IndexRequest request) {
  Index index;
  QuoteTracker<Simd> tracker(request.dialect, index);
  const char delimiter = request.dialect.delimiter;
  uint32_t fieldCount = 0;
  uint32_t rowCount = 0;
  const auto wantsMore = [&](uint32_t at) {
    return at < request.to && rowCount < request.enoughRows && fieldCount < request.enoughFields;
  };
  // As one loop, the steps for a block form a chain too long for the CPU to overlap with the next.
  for (uint32_t at = request.from; wantsMore(at);) {
    std::array<uint64_t, 64> fieldEnds;
    uint32_t* ends = request.ends + fieldCount;
    uint32_t base = at;
    size_t blocks = 0;
    for (; blocks < fieldEnds.size() && wantsMore(at); ++blocks, at += kBlockBytes) {
      const char* block = request.text + at;
      uint64_t live = firstBits(request.to - at);
      if constexpr (kHasQuotes) live &= ~tracker.quotedBytes(request.text, at, request.to - at, kHasReturns);
      const uint64_t rowEnds = lineEnds<Simd>(block, kHasReturns) & live;
      fieldEnds[blocks] = rowEnds | (Simd::match(block, delimiter) & live);
      fieldCount += std::popcount(fieldEnds[blocks]);
      rowCount += std::popcount(rowEnds);
    }
    for (size_t block = 0; block < blocks; ++block, base += kBlockBytes) {
      Simd::flatten(fieldEnds[block], base, ends);
      ends += std::popcount(fieldEnds[block]);
    }
  }
  index.fieldCount = fieldCount;
  index.rowCount = rowCount;
  return index;
}

template <class Simd>
Index indexLoop(const IndexRequest& request) {
  if (request.hasReturns)
    return request.hasQuotes ? indexBlocks<Simd, true, true>(request) : indexBlocks<Simd, false, true>(request);
  return request.hasQuotes ? indexBlocks<Simd, true, false>(request) : indexBlocks<Simd, false, false>(request);
}

}  // namespace morsel::csv
