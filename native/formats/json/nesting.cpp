#include "formats/json/nesting.h"

#include "formats/csv/structure_loops.h"

// Highway builds this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/json/nesting.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace morsel::json::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming): Highway names it.

namespace hn = hwy::HWY_NAMESPACE;
using csv::kBlockBytes;

/// A bit for each of 64 bytes that equals `wanted` once the bits of `fold` are set in it.
HWY_INLINE uint64_t match(const char* block, uint8_t wanted, uint8_t fold = 0) {
  const hn::CappedTag<uint8_t, kBlockBytes> tag;
  uint64_t bits = 0;
#pragma GCC unroll 4
  for (size_t offset = 0; offset < kBlockBytes; offset += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(block) + offset);
    uint8_t part[8] = {};
    hn::StoreMaskBits(tag, hn::Eq(hn::Or(bytes, hn::Set(tag, fold)), hn::Set(tag, wanted)), part);
    bits |= loadUnaligned<uint64_t>(part) << offset;
  }
  return bits;
}

/// The backslashes that are not themselves escaped. Subtraction carries through each run, from odd and even starts.
HWY_INLINE uint64_t escapers(uint64_t backslashes, uint64_t isFirstEscaped) {
  constexpr uint64_t kOddBits = 0xAAAAAAAAAAAAAAAA;
  const uint64_t candidates = backslashes & ~isFirstEscaped;
  return (((candidates << 1 | kOddBits) - candidates) ^ kOddBits) & candidates;
}

/// Fills in what follows `Passage::first`.
void surveyRest(const char* text, uint32_t size, Passage* passage) {
  uint64_t isEscaped = 0;
  uint64_t isInString = 0;
  uint64_t nonAscii = 0;
  uint64_t lineCount = 0;
  int64_t opened = 0;
  int64_t openedOutside = 0;
  int64_t closed = 0;
  int64_t closedOutside = 0;
  for (uint32_t at = 0; at < size; at += kBlockBytes) {
    const char* const block = text + at;
    const uint64_t inRange = csv::firstBits(size - at);
    const uint64_t escaping = escapers(match(block, '\\') & inRange, isEscaped);
    const uint64_t quotes = match(block, '"') & inRange & ~(escaping << 1 | isEscaped);
    isEscaped = (escaping & ~(inRange >> 1)) != 0;
    const uint64_t outside = ~csv::prefixParity(quotes) ^ -isInString;
    isInString ^= std::popcount(quotes) & 1;
    const uint64_t opening = match(block, '{', ' ') & inRange;
    const uint64_t closing = match(block, '}', ' ') & inRange;
    opened += std::popcount(opening);
    closed += std::popcount(closing);
    openedOutside += std::popcount(opening & outside);
    closedOutside += std::popcount(closing & outside);
    lineCount += std::popcount(match(block, '\n') & inRange);
    nonAscii |= match(block, 0xFF, 0x7F) & inRange;
  }
  passage->depthChange[0] = openedOutside - closedOutside;
  passage->depthChange[1] = opened - closed - passage->depthChange[0];
  passage->opens[0] = openedOutside > 0;
  passage->opens[1] = opened > openedOutside;
  passage->lineCount = lineCount;
  passage->hasOddQuotes = isInString != 0;
  passage->endsEscaped = isEscaped != 0;
  passage->isAscii &= nonAscii == 0;
}

}  // namespace morsel::json::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/json/widest.h"

namespace morsel::json {

Passage Passage::of(std::string_view text) {
  Passage passage{.backslashes = static_cast<uint32_t>(std::min(text.find_first_not_of('\\'), text.size()))};
  text.remove_prefix(passage.backslashes);
  if (text.empty()) return passage;
  passage.hasRest = true;
  passage.first = text.front();
  passage.last = text.back();
  passage.isAscii = (passage.first & 0x80) == 0;
  MORSEL_WIDEST(surveyRest)(text.data() + 1, text.size() - 1, &passage);
  return passage;
}

Place Passage::after(Place place) const {
  if (backslashes % 2 == 1) place.step('\\');
  if (backslashes > 0) place.last = '\\';
  if (!hasRest) return place;
  place.step(first);
  place.depth += depthChange[place.isInString];
  place.hasOpened |= opens[place.isInString];
  place.line += lineCount;
  place.isInString ^= hasOddQuotes;
  place.isEscaped = endsEscaped;
  place.last = last;
  return place;
}

}  // namespace morsel::json
#endif
