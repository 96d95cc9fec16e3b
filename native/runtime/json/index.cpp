#include "runtime/json/index.h"

#include "runtime/bit_positions.h"

// Highway builds this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/json/index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace morsel::json::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming): Highway names it.

namespace hn = hwy::HWY_NAMESPACE;

void listStops(const char* text, uint32_t size, uint32_t* stops) {
  const hn::CappedTag<uint8_t, 64> bytesTag;
  const hn::CappedTag<uint32_t, 16> offsetsTag;
  const auto width = static_cast<uint32_t>(hn::Lanes(offsetsTag));
  auto offsets = hn::Iota(offsetsTag, 0);
  for (uint32_t at = 0; at < size; at += hn::Lanes(bytesTag)) {
    const auto bytes = hn::LoadU(bytesTag, reinterpret_cast<const uint8_t*>(text) + at);
    const auto isSpecial = hn::Or(hn::Eq(bytes, hn::Set(bytesTag, '"')), hn::Eq(bytes, hn::Set(bytesTag, '\\')));
    uint64_t bits = 0;
    hn::StoreMaskBits(bytesTag, hn::Or(isSpecial, hn::Lt(bytes, hn::Set(bytesTag, ' '))),
                      reinterpret_cast<uint8_t*>(&bits));
#pragma GCC unroll 4
    for (uint32_t done = 0; done < hn::Lanes(bytesTag); done += width, bits >>= width) {
      const uint64_t part = bits & ((uint64_t{1} << width) - 1);
      // Where Highway has to imitate compression, it copies a table for each vector.
      if constexpr (hn::MaxLanes(offsetsTag) > 8)
        hn::StoreU(hn::CompressBits(offsets, reinterpret_cast<const uint8_t*>(&part)), offsetsTag, stops);
      else
        hn::StoreU(hn::Add(hn::Load(offsetsTag, kBitPositions[part].data()), hn::Set(offsetsTag, at + done)),
                   offsetsTag, stops);
      stops += hwy::PopCount(part);
      offsets = hn::Add(offsets, hn::Set(offsetsTag, width));
    }
  }
}

}  // namespace morsel::json::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/json/widest.h"

namespace morsel::json {

void indexStops(const char* text, uint32_t size, uint32_t* stops) { MORSEL_WIDEST(listStops)(text, size, stops); }

}  // namespace morsel::json
#endif
