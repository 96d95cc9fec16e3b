#ifdef __x86_64__

// GCC 12 warns about the undefined vectors within its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include <array>

#include "formats/csv/structure_loops.h"
#include "formats/csv/value_loops.h"

#define MORSEL_VBMI2 \
  [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512cd,avx512vbmi,avx512vbmi2,bmi,bmi2"), gnu::flatten]]

namespace morsel::csv {
namespace {

constexpr auto kByteOffsets = [] {
  std::array<uint8_t, kBlockBytes> offsets{};
  for (uint32_t offset = 0; offset < kBlockBytes; ++offset) offsets[offset] = offset;
  return offsets;
}();

struct Avx512 {
  MORSEL_VBMI2 static uint64_t match(const char* block, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
  }
  MORSEL_VBMI2 static uint64_t nonAscii(const char* block) { return _mm512_movepi8_mask(_mm512_loadu_si512(block)); }
  MORSEL_VBMI2 static uint64_t below(const char* block, uint8_t byte) {
    return _mm512_cmplt_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(static_cast<char>(byte)));
  }
  MORSEL_VBMI2 static void storeOffsets(__m128i offsets, __m512i base, uint32_t* out) {
    _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_cvtepu8_epi32(offsets), base));
  }
  MORSEL_VBMI2 static void flatten(uint64_t bits, uint32_t base, uint32_t* out) {
    const __m512i all = _mm512_loadu_si512(kByteOffsets.data());
    // The zeroing form of compress has a false dependency on some CPUs.
    const __m512i offsets = _mm512_mask_compress_epi8(all, bits, all);
    const __m512i bases = _mm512_set1_epi32(static_cast<int>(base));
    storeOffsets(_mm512_castsi512_si128(offsets), bases, out);
    storeOffsets(_mm512_extracti32x4_epi32(offsets, 1), bases, out + 16);
    if (std::popcount(bits) <= 32) return;
    storeOffsets(_mm512_extracti32x4_epi32(offsets, 2), bases, out + 32);
    storeOffsets(_mm512_extracti32x4_epi32(offsets, 3), bases, out + 48);
  }
};

MORSEL_VBMI2 Survey survey(const char* text, uint32_t from, uint32_t to, char quote) {
  return surveyLoop<Avx512>(text, from, to, quote);
}
MORSEL_VBMI2 bool isUtf8(const char* text, uint32_t from, uint32_t to) { return utf8Loop<Avx512>(text, from, to); }
MORSEL_VBMI2 Index index(const IndexRequest& request) { return indexLoop<Avx512>(request); }

/// Sixteen bytes from each of four places. Plain loads beat a gather, on some CPUs by far.
template <class Address>
MORSEL_VBMI2 __m512i loadFour(size_t row, Address addressOf) {
  const auto at = [&](size_t lane) { return reinterpret_cast<const __m128i*>(addressOf(row + lane)); };
  __m512i lanes = _mm512_castsi128_si512(_mm_loadu_si128(at(0)));
  lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128(at(1)), 1);
  lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128(at(2)), 2);
  return _mm512_inserti32x4(lanes, _mm_loadu_si128(at(3)), 3);
}

/// `Text::ofPadded`, four rows at a time.
MORSEL_VBMI2 void texts(const Fields& column, Text* values, uint8_t* valid) {
  const Fields fields = column;
  const __m512i positions = _mm512_broadcast_i32x4(_mm_setr_epi8(0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  const __m512i capacity = _mm512_set1_epi32(Text::kInlineCapacity);
  const __m512i text = _mm512_set1_epi64(reinterpret_cast<int64_t>(fields.text));
  uint32_t row = 0;
  for (; row + 4 <= fields.count; row += 4) {
    const __m512i bounds = loadFour(row, [&](size_t at) { return fields.bounds + at * fields.stride; });
    const __m512i begins = _mm512_add_epi32(_mm512_shuffle_epi32(bounds, _MM_PERM_AAAA), _mm512_set1_epi32(1));
    const __m512i lengths = _mm512_sub_epi32(_mm512_shuffle_epi32(bounds, _MM_PERM_BBBB), begins);
    const __m512i inlineLengths = _mm512_shuffle_epi8(_mm512_min_epu32(lengths, capacity), _mm512_setzero_si512());
    __m512i views = loadFour(row, [&](size_t at) { return fields.text + fields.begin(at) - 4; });
    views = _mm512_maskz_mov_epi8(_mm512_cmplt_epu8_mask(positions, inlineLengths), views);
    views = _mm512_mask_mov_epi32(views, 0x1111, lengths);
    const __m512i addresses = _mm512_add_epi64(text, _mm512_srli_epi64(begins, 32));
    views = _mm512_mask_mov_epi32(views, _mm512_mask_cmpgt_epu32_mask(0xCCCC, lengths, capacity), addresses);
    _mm512_storeu_si512(values + row, views);
    storeUnaligned(valid + row, _pdep_u32(_pext_u32(_mm512_test_epi32_mask(lengths, lengths), 0x1111), 0x01010101));
  }
  textLoop(fields.from(row), values + row, valid + row);
}

MORSEL_VBMI2 __m512i each(int64_t word) { return _mm512_set1_epi64(word); }

/// `ShortNumber` for eight rows at a time, and for up to 16 bytes. A shift by 64 bits or more gives zero.
class ShortNumbers {
 public:
  MORSEL_VBMI2 ShortNumbers(const Fields& fields, size_t row) {
    const __m512i firstWords = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    const __m512i secondWords = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
    const auto boundsOf = [&](size_t at) { return fields.bounds + at * fields.stride; };
    const __m512i bounds = _mm512_permutex2var_epi64(loadFour(row, boundsOf), firstWords, loadFour(row + 4, boundsOf));
    const __m512i begins = _mm512_maskz_add_epi32(0x5555, bounds, each(1));
    const __m512i lengths = _mm512_sub_epi64(_mm512_srli_epi64(bounds, 32), begins);
    hasText = _mm512_test_epi64_mask(lengths, lengths);

    const auto lastBytesOf = [&](size_t at) { return fields.text + fields.end(at) - 16; };
    const __m512i first = _mm512_xor_si512(loadFour(row, lastBytesOf), _mm512_set1_epi8('0'));
    const __m512i second = _mm512_xor_si512(loadFour(row + 4, lastBytesOf), _mm512_set1_epi8('0'));
    front_ = _mm512_permutex2var_epi64(first, firstWords, second);
    back_ = _mm512_permutex2var_epi64(first, secondWords, second);

    __m512i before = _mm512_sub_epi64(each(128), _mm512_slli_epi64(lengths, 3));
    __m512i start =
        _mm512_mask_mov_epi64(_mm512_shrdv_epi64(front_, back_, before), _mm512_test_epi64_mask(before, each(64)),
                              _mm512_shrdv_epi64(back_, each(-1), before));
    isNegative = _mm512_cmpeq_epi64_mask(_mm512_and_si512(start, each(0xFF)), each('-' ^ '0'));
    start = _mm512_mask_srli_epi64(start, isNegative, start, 8);
    isPlain_ = _mm512_cmplt_epu64_mask(before, each(128));
    isPlain_ = _mm512_mask_cmplt_epu64_mask(isPlain_, _mm512_and_si512(start, each(0xFF)), each(10));
    isPlain_ = _mm512_mask_test_epi64_mask(isPlain_, start, each(0x10FF));  // No zero in front of a digit.

    before = _mm512_mask_add_epi64(before, isNegative, before, each(8));
    front_ = _mm512_and_si512(front_, _mm512_sllv_epi64(each(-1), before));
    back_ = _mm512_and_si512(back_, _mm512_sllv_epi64(each(-1), _mm512_subs_epu16(before, each(64))));
  }

  /// Closes the gap of the last point, and gives the power of ten that it stood for.
  MORSEL_VBMI2 __m512d removePoint(char point) {
    const __m512i wanted = _mm512_set1_epi8(static_cast<char>(point ^ '0'));
    const __m512i afterInBack = _mm512_lzcnt_epi64(_mm512_movm_epi8(_mm512_cmpeq_epi8_mask(back_, wanted)));
    const __mmask8 isNotInBack = _mm512_test_epi64_mask(afterInBack, each(64));
    const __m512i afterInFront =
        _mm512_maskz_lzcnt_epi64(isNotInBack, _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(front_, wanted)));
    constexpr int kSelect = 0xCA;
    back_ = _mm512_ternarylogic_epi64(_mm512_srlv_epi64(each(-1), afterInBack), _mm512_shldi_epi64(back_, front_, 8),
                                      back_, kSelect);
    front_ = _mm512_ternarylogic_epi64(_mm512_srlv_epi64(each(-1), afterInFront), _mm512_slli_epi64(front_, 8), front_,
                                       kSelect);
    // With no point the index is 16, which wraps around to 0.
    return _mm512_permutex2var_pd(_mm512_setr_pd(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7),
                                  _mm512_srli_epi64(_mm512_add_epi64(afterInBack, afterInFront), 3),
                                  _mm512_setr_pd(1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15));
  }

  MORSEL_VBMI2 __mmask8 areDigits() const {
    const __m512i excess = _mm512_subs_epu8(_mm512_max_epu8(front_, back_), _mm512_set1_epi8(9));
    return _mm512_mask_testn_epi64_mask(isPlain_, excess, excess);
  }

  MORSEL_VBMI2 __m512i magnitudes() const {
    return _mm512_add_epi64(_mm512_mul_epu32(combine(front_), each(100'000'000)), combine(back_));
  }

  __mmask8 hasText;
  __mmask8 isNegative;

 private:
  MORSEL_VBMI2 static __m512i combine(__m512i digits) {
    const __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10));
    const __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
    return _mm512_add_epi64(_mm512_mul_epu32(fours, each(10'000)), _mm512_srli_epi64(fours, 32));
  }

  // Each byte less '0', with zeros in front: the eight before the last eight, and the last eight.
  __m512i front_;
  __m512i back_;
  __mmask8 isPlain_;
};

template <class T>
MORSEL_VBMI2 bool numbers(const Fields& column, char point, T* values, uint8_t* valid) {
  const Fields fields = column;
  unsigned others = 0;
  uint32_t row = 0;
  for (; row + 8 <= fields.count; row += 8) {
    ShortNumbers group(fields, row);
    __mmask8 fits = 0;
    if constexpr (std::is_integral_v<T>) {
      const __m512i magnitudes = group.magnitudes();
      _mm512_storeu_si512(values + row, _mm512_mask_sub_epi64(magnitudes, group.isNegative, each(0), magnitudes));
      fits = group.areDigits();
    } else {
      const __m512d divisors = group.removePoint(point);
      const __m512i magnitudes = group.magnitudes();
      const __m512d quotients = _mm512_div_pd(_mm512_cvtepi64_pd(magnitudes), divisors);
      _mm512_storeu_pd(values + row, _mm512_mask_or_pd(quotients, group.isNegative, quotients, _mm512_set1_pd(-0.0)));
      fits = _mm512_mask_cmple_epu64_mask(group.areDigits(), magnitudes, each(int64_t{1} << 53));
    }
    storeUnaligned<uint64_t>(valid + row, _pdep_u64(fits, eachByte(1)));
    others |= group.hasText & ~fits;
  }
  return numberLoop(fields.from(row), point, values + row, valid + row) || others != 0;
}

}  // namespace

const Kernels& avx512Kernels() {
  static constexpr Kernels kKernels{survey, isUtf8, index, texts, numbers<int64_t>, numbers<double>};
  return kKernels;
}

}  // namespace morsel::csv

#endif
