#ifdef __x86_64__

#include <immintrin.h>

#include "formats/csv/structure_loops.h"
#include "formats/csv/value_loops.h"

#define MORSEL_AVX2 [[gnu::target("avx2,bmi,bmi2"), gnu::flatten]]

namespace morsel::csv {
namespace {

struct Avx2 {
  MORSEL_AVX2 static __m256i load(const char* bytes) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
  }
  MORSEL_AVX2 static uint64_t topBits(__m256i low, __m256i high) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(low)) | static_cast<uint64_t>(_mm256_movemask_epi8(high)) << 32;
  }
  MORSEL_AVX2 static uint64_t match(const char* block, char byte) {
    const __m256i wanted = _mm256_set1_epi8(byte);
    return topBits(_mm256_cmpeq_epi8(load(block), wanted), _mm256_cmpeq_epi8(load(block + 32), wanted));
  }
  MORSEL_AVX2 static uint64_t nonAscii(const char* block) { return topBits(load(block), load(block + 32)); }
  MORSEL_AVX2 static uint64_t below(const char* block, uint8_t byte) {
    const __m256i limit = _mm256_set1_epi8(static_cast<char>(byte));
    return topBits(_mm256_cmpgt_epi8(limit, load(block)), _mm256_cmpgt_epi8(limit, load(block + 32)));
  }
  static void flatten(uint64_t bits, uint32_t base, uint32_t* out) { flattenBits(bits, base, out); }
};

MORSEL_AVX2 Survey survey(const char* text, uint32_t from, uint32_t to, char quote) {
  return surveyLoop<Avx2>(text, from, to, quote);
}
MORSEL_AVX2 bool isUtf8(const char* text, uint32_t from, uint32_t to) { return utf8Loop<Avx2>(text, from, to); }
MORSEL_AVX2 Index index(const IndexRequest& request) { return indexLoop<Avx2>(request); }
MORSEL_AVX2 void texts(const Fields& fields, Text* values, uint8_t* valid) { textLoop(fields, values, valid); }
template <class T>
MORSEL_AVX2 bool numbers(const Fields& fields, char point, T* values, uint8_t* valid) {
  return numberLoop(fields, point, values, valid);
}
template <class T>
MORSEL_AVX2 bool longNumbers(const Fields& fields, char point, T* values, uint8_t* valid) {
  return longNumberLoop(fields, point, values, valid);
}
MORSEL_AVX2 bool dates(const Fields& fields, int32_t* values, uint8_t* valid) {
  return dateLoop(fields, values, valid);
}
MORSEL_AVX2 bool timestamps(const Fields& fields, bool hasOffset, int64_t* values, uint8_t* valid) {
  return timestampLoop(fields, hasOffset, values, valid);
}

}  // namespace

const Kernels& avx2Kernels() {
  static constexpr Kernels kKernels{
      survey, isUtf8,    index, texts, numbers<int64_t>, longNumbers<int64_t>, numbers<double>, longNumbers<double>,
      dates,  timestamps};
  return kKernels;
}

}  // namespace morsel::csv

#endif
