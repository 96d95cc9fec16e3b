#include "runtime/selection.h"

#include "runtime/bit_positions.h"
#include "runtime/cpu.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

uint32_t selectTruePortably(const uint8_t* mask, uint32_t count, int32_t* positions) {
  uint32_t selected = 0;
  uint32_t row = 0;
  for (; row + 8 <= count; row += 8) {
    const uint64_t bits = loadUnaligned<uint64_t>(mask + row) * 0x0102040810204080 >> 56;
    for (size_t lane = 0; lane < 8; ++lane)
      positions[selected + lane] = static_cast<int32_t>(kBitPositions[bits][lane] + row);
    selected += __builtin_popcountll(bits);
  }
  for (; row < count; ++row) {
    positions[selected] = static_cast<int32_t>(row);
    selected += mask[row];
  }
  return selected;
}

#ifdef MORSEL_AVX512
MORSEL_AVX512 uint32_t selectTrueWide(const uint8_t* mask, uint32_t count, int32_t* positions) {
  __m512i rows = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  uint32_t selected = 0;
  for (uint32_t row = 0; row < count; row += 64) {
    const __m512i bytes = _mm512_loadu_si512(mask + row);
    uint64_t bits = _bzhi_u64(_mm512_test_epi8_mask(bytes, bytes), std::min(count - row, 64U));
    for (int quarter = 0; quarter < 4; ++quarter, bits >>= 16) {
      _mm512_storeu_si512(positions + selected, _mm512_maskz_compress_epi32(static_cast<__mmask16>(bits), rows));
      selected += __builtin_popcount(static_cast<uint16_t>(bits));
      rows = _mm512_add_epi32(rows, _mm512_set1_epi32(16));
    }
  }
  return selected;
}
#endif

const VectorFunction compact("compact", [](Call& call) {
  call.count = selectGuarded(call.guard(), call.count, call.output<int32_t>(0));
});

}  // namespace

uint32_t selectTrue(const uint8_t* mask, uint32_t count, int32_t* positions) {
#ifdef MORSEL_AVX512
  if (hasAvx512()) return selectTrueWide(mask, count, positions);
#endif
  return selectTruePortably(mask, count, positions);
}

}  // namespace morsel
