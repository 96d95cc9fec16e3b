#include "formats/parquet/vectors.h"

#include <algorithm>

#include "formats/instructions.h"
#include "runtime/types.h"

namespace morsel::parquet {
namespace {

using Wide = char __attribute__((vector_size(16)));

template <class Work>
void byWidth(size_t width, Work work) {
  if (width == 4) return work(uint32_t{});
  if (width == 8) return work(uint64_t{});
  if (width == 16) return work(Wide{});
  work(uint8_t{});
}

#if defined(__x86_64__)
/// For a table that fits in two registers.
template <class T>
MORSEL_WITH_AVX512 void gatherInRegisters(const T* values, uint32_t valueCount, const uint32_t* indexes, uint32_t count,
                                          T* out) {
  constexpr uint32_t kLanes = 64 / sizeof(T);
  const __m512i low = _mm512_loadu_si512(values);
  const __m512i high = valueCount > kLanes ? _mm512_loadu_si512(values + kLanes) : low;
  for (uint32_t row = 0; row < count; row += kLanes) {
    if constexpr (sizeof(T) == 4) {
      _mm512_storeu_si512(out + row, _mm512_permutex2var_epi32(low, _mm512_loadu_si512(indexes + row), high));
    } else {
      const __m512i wide = _mm512_cvtepu32_epi64(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(indexes + row)));
      _mm512_storeu_si512(out + row, _mm512_permutex2var_epi64(low, wide, high));
    }
  }
}

template <class T>
MORSEL_WITH_AVX512 void expandInRegisters(const T* values, const uint8_t* valid, uint32_t count, T* out) {
  constexpr uint32_t kLanes = 64 / sizeof(T);
  for (uint32_t row = 0; row < count; row += kLanes) {
    const __m128i flags = _mm_loadu_si128(reinterpret_cast<const __m128i*>(valid + row));
    const uint32_t mask = _bzhi_u32(_mm_test_epi8_mask(flags, flags), std::min(kLanes, count - row));
    const __m512i next = _mm512_loadu_si512(values);
    _mm512_storeu_si512(out + row,
                        sizeof(T) == 4 ? _mm512_maskz_expand_epi32(mask, next) : _mm512_maskz_expand_epi64(mask, next));
    values += __builtin_popcount(mask);
  }
}
#endif

template <class T>
void gatherAs(const T* values, [[maybe_unused]] uint32_t valueCount, const uint32_t* indexes, uint32_t count, T* out) {
#if defined(__x86_64__)
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (valueCount <= 128 / sizeof(T) && instructionsInUse == Instructions::avx512)
      return gatherInRegisters(values, valueCount, indexes, count, out);
  }
#endif
#pragma GCC unroll 8
  for (size_t row = 0; row < count; ++row) storeUnaligned(out + row, loadUnaligned<T>(values + indexes[row]));
}

template <class T>
void expandAs(const T* values, const uint8_t* valid, uint32_t count, T* out) {
#if defined(__x86_64__)
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (instructionsInUse == Instructions::avx512) return expandInRegisters(values, valid, count, out);
  }
#endif
  for (size_t row = 0; row < count; ++row) {
    const auto kept = static_cast<std::conditional_t<sizeof(T) == 16, char, T>>(-int64_t{valid[row]});
    storeUnaligned<T>(out + row, loadUnaligned<T>(values) & kept);
    values += valid[row];
  }
}

template <size_t kWidth>
void joinStreamsOf(const char* __restrict streams, size_t stride, uint32_t count, char* __restrict out) {
  withWidest([=](auto) {
    const char* __restrict from = streams;
    char* __restrict to = out;
    for (size_t row = 0, end = count, step = stride; row < end; ++row)
      for (size_t byte = 0; byte < kWidth; ++byte) to[row * kWidth + byte] = from[byte * step + row];
  });
}

}  // namespace

void gather(size_t width, const void* values, uint32_t valueCount, const uint32_t* indexes, uint32_t count, void* out) {
  byWidth(width, [&]<class T>(T) {
    gatherAs(static_cast<const T*>(values), valueCount, indexes, count, static_cast<T*>(out));
  });
}

void expand(size_t width, const void* values, const uint8_t* valid, uint32_t count, void* out) {
  byWidth(width, [&]<class T>(T) { expandAs(static_cast<const T*>(values), valid, count, static_cast<T*>(out)); });
}

uint32_t markEqual(uint8_t* levels, uint32_t count, uint8_t level) {
  return withWidest([=](auto) {
    uint16_t equal = 0;
    uint8_t* const bytes = levels;
    const uint8_t wanted = level;
    for (size_t row = 0, end = count; row < end; ++row) equal += bytes[row] = bytes[row] == wanted ? 1 : 0;
    return equal;
  });
}

uint32_t greatestOf(const uint32_t* values, uint32_t count) {
  return withWidest([=](auto) {
    uint32_t greatest = 0;
    for (size_t row = 0; row < count; ++row) greatest = std::max(greatest, values[row]);
    return greatest;
  });
}

bool isSequence(const uint32_t* values, uint32_t count) {
  return withWidest([=](auto) {
    uint32_t differences = 0;
    for (uint32_t row = 0; row < count; ++row) differences |= values[row] ^ row;
    return differences == 0;
  });
}

void joinStreams(size_t width, const char* streams, size_t stride, uint32_t count, char* out) {
  if (width == 4) return joinStreamsOf<4>(streams, stride, count, out);
  if (width == 8) return joinStreamsOf<8>(streams, stride, count, out);
  for (size_t byte = 0; byte < width; ++byte)
    for (size_t row = 0; row < count; ++row) out[row * width + byte] = streams[byte * stride + row];
}

}  // namespace morsel::parquet
