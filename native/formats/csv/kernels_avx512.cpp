#ifdef __x86_64__

// GCC 12 warns about the undefined vectors within its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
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
MORSEL_VBMI2 bool isUtf8(const char* text, uint32_t from, uint32_t to) { return utf8Loop(text, from, to); }
MORSEL_VBMI2 Index index(const IndexRequest& request) { return indexLoop<Avx512>(request); }
MORSEL_VBMI2 bool texts(const Fields& fields, Text* values, uint8_t* valid) { return textLoop(fields, values, valid); }
template <class T>
MORSEL_VBMI2 bool numbers(const Fields& fields, T* values, uint8_t* valid) {
  return numberLoop(fields, values, valid);
}

}  // namespace

const Kernels& avx512Kernels() {
  static constexpr Kernels kKernels{survey, isUtf8, index, texts, numbers<int64_t>, numbers<double>};
  return kKernels;
}

}  // namespace morsel::csv

#endif
