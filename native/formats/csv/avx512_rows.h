// Brings the fields of eight rows into vectors, one row to each 64-bit lane.
#pragma once

// GCC 12 warns about the undefined vectors within its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include "formats/csv/kernels.h"
#include "runtime/text/ascii.h"

#define MORSEL_VBMI2 \
  [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512cd,avx512vbmi,avx512vbmi2,bmi,bmi2"), gnu::flatten]]

namespace morsel::csv {

constexpr uint32_t kLanes = 8;

MORSEL_VBMI2 inline __m512i each(uint64_t word) { return _mm512_set1_epi64(static_cast<int64_t>(word)); }

/// Sixteen bytes from each of four places. Plain loads beat a gather, on some CPUs by far.
template <class Address>
MORSEL_VBMI2 __m512i loadFour(size_t row, Address addressOf) {
  const auto at = [&](size_t lane) { return reinterpret_cast<const __m128i*>(addressOf(row + lane)); };
  __m512i lanes = _mm512_castsi128_si512(_mm_loadu_si128(at(0)));
  lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128(at(1)), 1);
  lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128(at(2)), 2);
  return _mm512_inserti32x4(lanes, _mm_loadu_si128(at(3)), 3);
}

struct WordPairs {
  __m512i first, second;
};

/// The two words at each of eight places.
template <class Address>
MORSEL_VBMI2 WordPairs loadEight(size_t row, Address addressOf) {
  const __m512i low = loadFour(row, addressOf);
  const __m512i high = loadFour(row + 4, addressOf);
  return {_mm512_permutex2var_epi64(low, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), high),
          _mm512_permutex2var_epi64(low, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), high)};
}

MORSEL_VBMI2 inline __m512i lengthsOf(const Fields& fields, size_t row) {
  const __m512i bounds = loadEight(row, [&](size_t at) { return fields.bounds + at * fields.stride; }).first;
  return _mm512_sub_epi64(_mm512_srli_epi64(bounds, 32), _mm512_maskz_add_epi32(0x5555, bounds, each(1)));
}

/// The number that eight digits spell, where each byte is less '0'.
MORSEL_VBMI2 inline __m512i combineEight(__m512i digits) {
  const __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10));
  const __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
  return _mm512_add_epi64(_mm512_mul_epu32(fours, each(10'000)), _mm512_srli_epi64(fours, 32));
}

/// Marks the rows that fit as valid, and gives those of the others that have text.
MORSEL_VBMI2 inline unsigned markValid(__mmask8 fits, __m512i lengths, uint8_t* valid) {
  storeUnaligned<uint64_t>(valid, _pdep_u64(fits, eachByte(1)));
  return _mm512_test_epi64_mask(lengths, lengths) & ~fits;
}

}  // namespace morsel::csv
