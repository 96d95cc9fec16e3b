#pragma once

#include <immintrin.h>

#include "formats/csv/value_loops.h"

#define MORSEL_AVX2 [[gnu::target("avx2,bmi,bmi2,pclmul"), gnu::flatten]]

namespace morsel::csv {

/// `ShortNumber` for four rows at a time. A shift by 64 bits or more, or by less than none, gives zero.
class FourNumbers {
 public:
  static constexpr uint32_t kLanes = 4;

  MORSEL_AVX2 FourNumbers(const Fields& fields, size_t row) {
    const auto boundsOf = [&](size_t at) { return loadUnaligned<int64_t>(fields.bounds + (row + at) * fields.stride); };
    const auto endOf = [&](size_t at) {
      return reinterpret_cast<const __m128i*>(fields.text + fields.end(row + at) - 16);
    };
    const __m256i even = _mm256_loadu2_m128i(endOf(2), endOf(0));
    const __m256i odd = _mm256_loadu2_m128i(endOf(3), endOf(1));
    const __m256i last = _mm256_unpackhi_epi64(even, odd);
    const __m256i bounds = _mm256_setr_epi64x(boundsOf(0), boundsOf(1), boundsOf(2), boundsOf(3));
    __m256i before = each(72) - _mm256_slli_epi64(_mm256_srli_epi64(bounds, 32) - (bounds & each(UINT32_MAX)), 3);
    isEmpty = _mm256_cmpeq_epi64(before, each(64));

    const __m256i start =
        _mm256_srlv_epi64(last, before) | _mm256_srlv_epi64(_mm256_unpacklo_epi64(even, odd), before + each(64));
    isNegative = _mm256_cmpeq_epi64(start & each(0xFF), each('-'));
    before += isNegative & each(8);
    const __m256i figures = last ^ _mm256_set1_epi8('0');
    digits_ = figures & _mm256_sllv_epi64(each(-1), before);
    // With ones shifted in, a lone zero does not look like one in front of a digit.
    const __m256i inverted = _mm256_srlv_epi64(~figures, before);
    faults_ = (before & each(~63)) | (~inverted & each(0xF0)) | _mm256_cmpeq_epi64(~inverted & each(0x10FF), each(0));
  }

  /// Closes the gap of the first point, and gives the power of ten that it stood for.
  MORSEL_AVX2 __m256d removePoint(char point) {
    const __m256i points =
        _mm256_cmpeq_epi8(digits_, _mm256_set1_epi8(static_cast<char>(point ^ '0'))) & _mm256_set1_epi8(1);
    const __m256i lacksPoint = _mm256_cmpeq_epi64(points, each(0));
    const __m256i moved = ~lacksPoint & (_mm256_slli_epi64(points - each(1), 8) | each(0xFF));
    digits_ = _mm256_blendv_epi8(digits_, _mm256_slli_epi64(digits_, 8), moved);
    return toDoubles(combine(points | (lacksPoint & each(int64_t{1} << 56))));
  }

  MORSEL_AVX2 __m256i magnitudes() const { return combine(digits_); }
  MORSEL_AVX2 __m256i fits() const {
    return _mm256_cmpeq_epi64(faults_ | _mm256_subs_epu8(digits_, _mm256_set1_epi8(9)), each(0));
  }

  /// For integers below 2^52.
  MORSEL_AVX2 static __m256d toDoubles(__m256i values) {
    const __m256d bias = _mm256_set1_pd(0x1p52);
    return _mm256_castsi256_pd(values | _mm256_castpd_si256(bias)) - bias;
  }

  __m256i isEmpty;
  __m256i isNegative;

 private:
  MORSEL_AVX2 static __m256i each(int64_t value) { return _mm256_set1_epi64x(value); }
  MORSEL_AVX2 static __m256i combine(__m256i digits) {
    const __m256i fours =
        _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010A)), _mm256_set1_epi32(0x00010064));
    return _mm256_mul_epu32(fours, each(10'000)) + _mm256_srli_epi64(fours, 32);
  }

  /// Each byte less '0', with the last in the top byte and zeros in front.
  __m256i digits_;
  __m256i faults_;
};

template <class T>
MORSEL_AVX2 bool numbersByFour(const Fields& column, char point, T* values, uint8_t* valid) {
  const Fields fields = column;
  __m256i settled = _mm256_set1_epi8(-1);
  uint32_t row = 0;
  for (; row + FourNumbers::kLanes <= fields.count; row += FourNumbers::kLanes) {
    FourNumbers group(fields, row);
    __m256i result;
    if constexpr (std::is_integral_v<T>) {
      result = (group.magnitudes() ^ group.isNegative) - group.isNegative;
    } else {
      const __m256d divisors = group.removePoint(point);
      result = _mm256_castpd_si256(FourNumbers::toDoubles(group.magnitudes()) / divisors) |
               _mm256_slli_epi64(group.isNegative, 63);
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values + row), result);
    const __m256i fits = group.fits();
    storeUnaligned<uint32_t>(valid + row, _mm256_movemask_pd(_mm256_castsi256_pd(fits)) * 0x00204081 & 0x01010101);
    settled &= fits | group.isEmpty;
  }
  return numberLoop(fields.from(row), point, values + row, valid + row) || _mm256_movemask_epi8(settled) != -1;
}

}  // namespace morsel::csv
