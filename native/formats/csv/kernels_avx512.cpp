#ifdef __x86_64__

#include <array>

#include "formats/csv/avx512_numbers.h"
#include "formats/csv/avx512_times.h"
#include "formats/csv/structure_loops.h"
#include "formats/csv/value_loops.h"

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
  static uint64_t parity(uint64_t bits) { return prefixParity(bits); }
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

}  // namespace

const Kernels& avx512Kernels() {
  static constexpr Kernels kKernels{
      survey, isUtf8,    index, texts, numbers<int64_t, 2>, numbers<int64_t, 3>, numbers<double, 2>, numbers<double, 3>,
      dates,  timestamps};
  return kKernels;
}

}  // namespace morsel::csv

#endif
