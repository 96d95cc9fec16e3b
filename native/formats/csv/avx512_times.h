#pragma once

#include "formats/csv/avx512_rows.h"
#include "formats/csv/value_loops.h"

namespace morsel::csv {

/// Eight characters as a word. Where it has a '0' the text may have any digit, and elsewhere only that character.
struct WordPattern {
  consteval explicit WordPattern(std::string_view characters) {
    for (size_t place = 0; place < characters.size(); ++place) {
      text |= static_cast<uint64_t>(characters[place]) << 8 * place;
      limits |= uint64_t{characters[place] == '0' ? 9U : 0U} << 8 * place;
    }
    for (size_t place = characters.size(); place < 8; ++place) limits |= uint64_t{0xFF} << 8 * place;
  }

  uint64_t text = 0;
  uint64_t limits = 0;
};

/// Keeps in `fits` the rows that match, and gives the value of each digit.
MORSEL_VBMI2 inline __m512i matchDigits(__m512i words, WordPattern pattern, __mmask8& fits) {
  const __m512i digits = _mm512_xor_si512(words, each(pattern.text));
  const __m512i excess = _mm512_subs_epu8(digits, each(pattern.limits));
  fits = _mm512_mask_testn_epi64_mask(fits, excess, excess);
  return digits;
}

/// The number that two digits spell, from the byte at `kPlace` on.
template <int kPlace>
MORSEL_VBMI2 __m512i twoDigits(__m512i digits) {
  return _mm512_maddubs_epi16(_mm512_srli_epi64(digits, 8 * kPlace), each(1 << 8 | 10));
}

/// `factor` times `larger`, plus `smaller`.
MORSEL_VBMI2 inline __m512i carried(__m512i larger, uint32_t factor, __m512i smaller) {
  return _mm512_add_epi64(_mm512_mul_epu32(larger, each(factor)), smaller);
}

/// Days from 1970, from YYYY-MM-DD. It leaves February 29 of a century's year to the parser.
MORSEL_VBMI2 inline __m512i daysOf(WordPairs text, __mmask8& fits) {
  const __m512i digits = matchDigits(text.first, WordPattern("0000-00-"), fits);
  const __m512i day = _mm512_sub_epi64(twoDigits<0>(matchDigits(text.second, WordPattern("00"), fits)), each(1));
  const __m512i month = _mm512_sub_epi64(twoDigits<5>(digits), each(1));
  const __m512i ofCentury = twoDigits<2>(digits);
  const __mmask8 isLeap =
      _mm512_mask_testn_epi64_mask(_mm512_test_epi64_mask(ofCentury, ofCentury), ofCentury, each(3));
  const __m512i monthLength = _mm512_permutex2var_epi64(_mm512_setr_epi64(31, 28, 31, 30, 31, 30, 31, 31), month,
                                                        _mm512_setr_epi64(30, 31, 30, 31, 0, 0, 0, 0));
  const __mmask8 isLonger = _mm512_mask_cmpeq_epi64_mask(isLeap, month, each(1));
  fits = _mm512_mask_cmplt_epu64_mask(fits, month, each(12));
  fits = _mm512_mask_cmplt_epu64_mask(fits, day, _mm512_mask_add_epi64(monthLength, isLonger, monthLength, each(1)));

  // Years begin in March here, which puts the leap day last, and 400 years early, which keeps them positive.
  constexpr uint64_t kDaysTo1970 = 719'468 + 146'097;
  __m512i year = carried(twoDigits<0>(digits), 100, _mm512_add_epi64(ofCentury, each(400)));
  year = _mm512_mask_sub_epi64(year, _mm512_cmplt_epu64_mask(month, each(2)), year, each(1));
  const __m512i centuries = _mm512_srli_epi64(_mm512_mul_epu32(year, each(5243)), 19);
  const __m512i leapDays =
      _mm512_sub_epi64(_mm512_add_epi64(_mm512_srli_epi64(year, 2), _mm512_srli_epi64(centuries, 2)), centuries);
  const __m512i sinceMarch = _mm512_permutex2var_epi64(_mm512_setr_epi64(306, 337, 0, 31, 61, 92, 122, 153), month,
                                                       _mm512_setr_epi64(184, 214, 245, 275, 0, 0, 0, 0));
  return _mm512_sub_epi64(carried(year, 365, _mm512_add_epi64(_mm512_add_epi64(leapDays, sinceMarch), day)),
                          each(kDaysTo1970));
}

MORSEL_VBMI2 inline bool dates(const Fields& column, int32_t* values, uint8_t* valid) {
  const Fields fields = column;
  unsigned others = 0;
  uint32_t row = 0;
  for (; row + kLanes <= fields.count; row += kLanes) {
    const __m512i lengths = lengthsOf(fields, row);
    __mmask8 fits = _mm512_cmpeq_epi64_mask(lengths, each(time::kDateLength));
    const __m512i days = daysOf(loadEight(row, [&](size_t at) { return fields.text + fields.begin(at); }), fits);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values + row), _mm512_maskz_cvtepi64_epi32(fits, days));
    others |= markValid(fits, lengths, valid + row);
  }
  return dateLoop(fields.from(row), values + row, valid + row) || others != 0;
}

/// Microseconds from 1970, from YYYY-MM-DD HH:MM:SS with a space or a T, and perhaps a point and up to six digits.
MORSEL_VBMI2 inline __m512i microsOf(const Fields& fields, size_t row, __m512i lengths, __mmask8& fits) {
  constexpr uint64_t kPointPlace = 19;
  const WordPairs head = loadEight(row, [&](size_t at) { return fields.text + fields.begin(at); });
  const WordPairs tail = loadEight(row, [&](size_t at) { return fields.text + fields.begin(at) + 16; });
  const __m512i days = daysOf(head, fits);
  const __mmask64 isT = _mm512_cmpeq_epi8_mask(head.second, _mm512_set1_epi8('T'));
  const __m512i clock =
      matchDigits(_mm512_mask_mov_epi8(head.second, isT, _mm512_set1_epi8(' ')), WordPattern("00 00:00"), fits);
  const __m512i hour = twoDigits<3>(clock);
  const __m512i minute = twoDigits<6>(clock);
  const __m512i second = twoDigits<1>(matchDigits(tail.first, WordPattern(":00"), fits));
  fits = _mm512_mask_cmplt_epu64_mask(fits, hour, each(24));
  fits = _mm512_mask_cmplt_epu64_mask(fits, _mm512_max_epu64(minute, second), each(60));

  // What the text lacks of a whole fraction is taken from the pattern.
  constexpr WordPattern kFraction(".000000");
  constexpr int kSelect = 0xCA;
  const __m512i rest = _mm512_sub_epi64(lengths, each(kPointPlace));
  fits = _mm512_mask_cmpneq_epi64_mask(_mm512_mask_cmplt_epu64_mask(fits, rest, each(8)), rest, each(1));
  const __m512i isLacking = _mm512_sllv_epi64(each(UINT64_MAX), _mm512_slli_epi64(rest, 3));
  const __m512i fraction = _mm512_ternarylogic_epi64(isLacking, each(kFraction.text),
                                                     _mm512_shrdi_epi64(tail.first, tail.second, 24), kSelect);
  const __m512i micros = combineEight(_mm512_slli_epi64(matchDigits(fraction, kFraction, fits), 8));
  const __m512i ofDay = carried(carried(carried(hour, 60, minute), 60, second), time::kSecond, micros);
  return _mm512_add_epi64(_mm512_mullo_epi64(days, each(time::kDay)), ofDay);
}

/// Takes the rows that spell their offset as the first one does.
MORSEL_VBMI2 inline bool timestamps(const Fields& column, bool hasOffset, int64_t* values, uint8_t* valid) {
  const Fields fields = column;
  std::string_view first;
  for (uint32_t row = 0; first.empty() && row < fields.count; ++row) first = fields[row];
  const std::string_view suffix = first.substr(std::min(first.find_first_not_of(".0123456789", 19), first.size()));
  const std::optional<int64_t> offset = hasOffset ? time::plainOffset(suffix) : 0;
  if (first.size() < 19 || !offset || (!hasOffset && !suffix.empty()))
    return timestampLoop(fields, hasOffset, values, valid);
  const __m512i suffixWord = each(loadUnaligned<uint64_t>(first.data() + first.size() - 8));
  const __m512i suffixBits = each(~(UINT64_MAX >> 8 * suffix.size()));

  unsigned others = 0;
  uint32_t row = 0;
  for (; row + kLanes <= fields.count; row += kLanes) {
    const __m512i lengths = lengthsOf(fields, row);
    __mmask8 fits = 0xFF;
    if (hasOffset) {
      const __m512i last = loadEight(row, [&](size_t at) { return fields.text + fields.end(at) - 8; }).first;
      fits = _mm512_testn_epi64_mask(_mm512_xor_si512(last, suffixWord), suffixBits);
    }
    const __m512i micros = microsOf(fields, row, _mm512_sub_epi64(lengths, each(suffix.size())), fits);
    _mm512_storeu_si512(values + row, _mm512_maskz_sub_epi64(fits, micros, each(*offset)));
    others |= markValid(fits, lengths, valid + row);
  }
  return timestampLoop(fields.from(row), hasOffset, values + row, valid + row) || others != 0;
}

}  // namespace morsel::csv
