// Unpacks integers of `width` bits, low bits first, from bit `first` of `bytes` on. These may read 64 bytes past the
// last integer, and write 16 values past `count`.
#pragma once

#include "formats/instructions.h"
#include "runtime/types.h"

namespace morsel::parquet {

/// Up to this width, an integer lies within four bytes wherever it starts.
constexpr uint32_t kWidestInLanes = 25;

template <class Out>
void unpack(Using<Instructions::portable>, const char* bytes, uint64_t first, uint32_t width, uint32_t count,
            Out* out) {
  const uint64_t mask = (uint64_t{1} << width) - 1;
  for (uint32_t index = 0; index < count; ++index, first += width)
    out[index] = static_cast<Out>(loadUnaligned<uint64_t>(bytes + first / 8) >> first % 8 & mask);
}

#if defined(__x86_64__)
template <class Out>
MORSEL_WITH_AVX2 void unpack(Using<Instructions::avx2>, const char* bytes, uint64_t first, uint32_t width,
                             uint32_t count, Out* out) {
  if (width > kWidestInLanes) return unpack(Using<Instructions::portable>(), bytes, first, width, count, out);
  // Each half of the register is loaded from the byte in which its first integer starts.
  const auto low = static_cast<int>(first % 8);
  const auto high = static_cast<int>(low + 4 * width);
  const __m256i steps = _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32(width));
  const __m256i bits = _mm256_add_epi32(steps, _mm256_setr_m128i(_mm_set1_epi32(low), _mm_set1_epi32(high % 8)));
  const __m256i order = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
                                         _mm256_set1_epi32(0x03020100));
  const __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  bytes += first / 8;
  for (uint32_t index = 0; index < count; index += 8, bytes += width) {
    const __m256i packed = _mm256_setr_m128i(loadUnaligned<__m128i>(bytes), loadUnaligned<__m128i>(bytes + high / 8));
    const __m256i values = _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(packed, order), shifts), mask);
    if constexpr (sizeof(Out) == 4) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + index), values);
    } else {
      const __m128i words = _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
      _mm_storel_epi64(reinterpret_cast<__m128i*>(out + index), _mm_packus_epi16(words, words));
    }
  }
}

template <class Out>
MORSEL_WITH_AVX512 void unpack(Using<Instructions::avx512>, const char* bytes, uint64_t first, uint32_t width,
                               uint32_t count, Out* out) {
  if (width > kWidestInLanes) return unpack(Using<Instructions::portable>(), bytes, first, width, count, out);
  const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const __m512i bits =
      _mm512_add_epi32(_mm512_mullo_epi16(lanes, _mm512_set1_epi32(width)), _mm512_set1_epi32(first % 8));
  const __m512i order = _mm512_add_epi32(_mm512_mullo_epi32(_mm512_srli_epi32(bits, 3), _mm512_set1_epi32(0x01010101)),
                                         _mm512_set1_epi32(0x03020100));
  const __m512i shifts = _mm512_and_si512(bits, _mm512_set1_epi32(7));
  const __m512i mask = _mm512_set1_epi32((1 << width) - 1);
  bytes += first / 8;
  for (uint32_t index = 0; index < count; index += 16, bytes += 2 * width) {
    const __m512i spread = _mm512_permutexvar_epi8(order, _mm512_loadu_si512(bytes));
    const __m512i values = _mm512_and_si512(_mm512_srlv_epi32(spread, shifts), mask);
    if constexpr (sizeof(Out) == 4)
      _mm512_storeu_si512(out + index, values);
    else
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out + index), _mm512_cvtepi32_epi8(values));
  }
}
#endif

}  // namespace morsel::parquet
