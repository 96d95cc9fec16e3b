#pragma once

#include "formats/csv/avx512_rows.h"
#include "formats/csv/value_loops.h"

namespace morsel::csv {

/// `ShortNumber` for eight rows at a time, and for two or three words of text. A shift by 64 bits or more gives zero.
template <size_t kWords>
class Numbers {
 public:
  MORSEL_VBMI2 Numbers(const Fields& fields, size_t row) : lengths(lengthsOf(fields, row)) {
    const __m512i zeros = _mm512_set1_epi8('0');
    const WordPairs last = loadEight(row, [&](size_t at) { return fields.text + fields.end(at) - 16; });
    words_[kWords - 1] = _mm512_xor_si512(last.second, zeros);
    words_[kWords - 2] = _mm512_xor_si512(last.first, zeros);
    if constexpr (kWords == 3) {
      words_[0] =
          _mm512_xor_si512(loadEight(row, [&](size_t at) { return fields.text + fields.end(at) - 24; }).first, zeros);
    }

    __m512i before = _mm512_sub_epi64(each(64 * kWords), _mm512_slli_epi64(lengths, 3));
    __m512i start = _mm512_shrdv_epi64(words_[kWords - 1], each(UINT64_MAX), before);
#pragma GCC unroll 2
    for (size_t next = kWords - 1; next > 0; --next) {
      start = _mm512_mask_mov_epi64(start, _mm512_cmplt_epu64_mask(before, each(64 * next)),
                                    _mm512_shrdv_epi64(words_[next - 1], words_[next], before));
    }
    isNegative = _mm512_cmpeq_epi64_mask(_mm512_and_si512(start, each(0xFF)), each('-' ^ '0'));
    start = _mm512_mask_srli_epi64(start, isNegative, start, 8);
    isPlain_ = _mm512_cmplt_epu64_mask(before, each(64 * kWords));
    isPlain_ = _mm512_mask_cmplt_epu64_mask(isPlain_, _mm512_and_si512(start, each(0xFF)), each(10));
    isPlain_ = _mm512_mask_test_epi64_mask(isPlain_, start, each(0x10FF));  // No zero in front of a digit.

    before = _mm512_mask_add_epi64(before, isNegative, before, each(8));
#pragma GCC unroll 3
    for (size_t index = 0; index < kWords; ++index) {
      const __m512i kept = _mm512_sllv_epi64(each(UINT64_MAX), _mm512_subs_epu16(before, each(64 * index)));
      words_[index] = _mm512_and_si512(words_[index], kept);
    }
  }

  /// Closes the gap of the last point, and gives the power of ten that it stood for.
  MORSEL_VBMI2 __m512d removePoint(char point) {
    constexpr int kSelect = 0xCA;
    const __m512i wanted = _mm512_set1_epi8(static_cast<char>(point ^ '0'));
    __m512i bitsAfter = each(0);
#pragma GCC unroll 3
    for (int index = kWords - 1; index >= 0; --index) {
      const __m512i word = words_[index];
      const __m512i after =
          _mm512_maskz_lzcnt_epi64(lacksPoint_, _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(word, wanted)));
      const __m512i moved = index > 0 ? _mm512_shldi_epi64(word, words_[index - 1], 8) : _mm512_slli_epi64(word, 8);
      words_[index] = _mm512_ternarylogic_epi64(_mm512_srlv_epi64(each(UINT64_MAX), after), moved, word, kSelect);
      lacksPoint_ = _mm512_test_epi64_mask(after, each(64));
      bitsAfter = _mm512_add_epi64(bitsAfter, after);
    }
    const __m512d small =
        _mm512_permutexvar_pd(_mm512_srli_epi64(bitsAfter, 3), _mm512_setr_pd(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7));
    const __m512d large =
        _mm512_permutexvar_pd(_mm512_srli_epi64(bitsAfter, 6), _mm512_setr_pd(1, 1e8, 1e16, 1, 1, 1, 1, 1));
    // Up to 10^22 the product is exact.
    return _mm512_mask_mul_pd(_mm512_set1_pd(1), static_cast<__mmask8>(~lacksPoint_), small, large);
  }

  /// The digits as one integer. `fits` gets the rows that hold nothing else, and are well within 64 bits.
  MORSEL_VBMI2 __m512i magnitudes(__mmask8& fits) const {
    const __m512i excess = _mm512_subs_epu8(_mm512_max_epu8(_mm512_max_epu8(words_[0], words_[1]), words_[kWords - 1]),
                                            _mm512_set1_epi8(9));
    fits = _mm512_mask_testn_epi64_mask(isPlain_, excess, excess);
    const __m512i low = _mm512_add_epi64(_mm512_mul_epu32(combineEight(words_[kWords - 2]), each(100'000'000)),
                                         combineEight(words_[kWords - 1]));
    if constexpr (kWords == 2) return low;
    const __m512i high = combineEight(words_[0]);
    fits = _mm512_mask_cmplt_epu64_mask(fits, high, each(kHighestDigits));
    return _mm512_add_epi64(_mm512_mullo_epi64(high, each(10'000'000'000'000'000)), low);
  }

  /// The nearest doubles. A whole number fits only where a double holds it exactly.
  MORSEL_VBMI2 __m512d doubles(char point, __mmask8& fits) {
    const __m512d divisors = removePoint(point);
    const __m512i digits = magnitudes(fits);
    const __m512d rounded = _mm512_cvtepi64_pd(digits);
    const __m512d quotients = _mm512_div_pd(rounded, divisors);
    const __mmask8 isExact = _mm512_cmple_epu64_mask(digits, each(uint64_t{1} << 53));
    if constexpr (kWords == 2) {
      fits &= isExact;
      return quotients;
    }
    // The remainder of a rounded quotient is exact. With what the conversion lost, it gives a correction that is right
    // to 50 bits, so if a little more and a little less round alike, the true quotient rounds that way too.
    const __m512d lost = _mm512_cvtepi64_pd(_mm512_sub_epi64(digits, _mm512_cvtpd_epi64(rounded)));
    const __m512d correction =
        _mm512_div_pd(_mm512_add_pd(_mm512_fnmadd_pd(quotients, divisors, rounded), lost), divisors);
    const __m512d more = _mm512_fmadd_pd(correction, _mm512_set1_pd(1 + 0x1p-40), quotients);
    const __m512d less = _mm512_fmadd_pd(correction, _mm512_set1_pd(1 - 0x1p-40), quotients);
    fits &= _mm512_cmpeq_pd_mask(more, less) & (isExact | ~lacksPoint_);
    return more;
  }

  __m512i lengths;
  __mmask8 isNegative;

 private:
  /// Times 10^16, this is just under 2^63.
  static constexpr uint64_t kHighestDigits = 922;

  /// The last bytes of each field, each less '0', with zeros in front.
  __m512i words_[kWords];
  __mmask8 isPlain_;
  __mmask8 lacksPoint_ = 0xFF;
};

template <class T, size_t kWords>
MORSEL_VBMI2 bool numbers(const Fields& column, char point, T* values, uint8_t* valid) {
  const Fields fields = column;
  unsigned others = 0;
  uint32_t row = 0;
  for (; row + kLanes <= fields.count; row += kLanes) {
    Numbers<kWords> group(fields, row);
    __mmask8 fits = 0;
    if constexpr (std::is_integral_v<T>) {
      const __m512i magnitudes = group.magnitudes(fits);
      _mm512_storeu_si512(values + row, _mm512_mask_sub_epi64(magnitudes, group.isNegative, each(0), magnitudes));
    } else {
      const __m512d magnitudes = group.doubles(point, fits);
      _mm512_storeu_pd(values + row, _mm512_mask_or_pd(magnitudes, group.isNegative, magnitudes, _mm512_set1_pd(-0.0)));
    }
    others |= markValid(fits, group.lengths, valid + row);
  }
  constexpr auto kRest = kWords == 2 ? numberLoop<T> : longNumberLoop<T>;
  return kRest(fields.from(row), point, values + row, valid + row) || others != 0;
}

}  // namespace morsel::csv
