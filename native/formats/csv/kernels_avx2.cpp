#ifdef __x86_64__

#include <array>

#include "formats/csv/avx2_numbers.h"
#include "formats/csv/structure_loops.h"
#include "formats/csv/value_loops.h"
#include "runtime/bit_positions.h"

namespace morsel::csv {
namespace {

struct Avx2 {
  MORSEL_AVX2 static __m256i load(const char* bytes) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
  }
  MORSEL_AVX2 static uint64_t topBits(__m256i low, __m256i high) {
    uint64_t bits = 0;
    uint64_t upper = 0;
    // Left to itself, GCC spills a half as 32 bits and loads it as 64, which stalls the CPU.
    asm("vpmovmskb %2, %k0; vpmovmskb %3, %k1; shl $32, %1; or %1, %0"
        : "=&r"(bits), "=&r"(upper)
        : "x"(low), "x"(high)
        : "cc");
    return bits;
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
  MORSEL_AVX2 static uint64_t parity(uint64_t bits) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<int64_t>(bits)), _mm_set1_epi8(-1), 0));
  }
  MORSEL_AVX2 static void flatten(uint64_t bits, uint32_t base, uint32_t* out) {
    __m256i bases = _mm256_set1_epi32(static_cast<int>(base));
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; ++byte) {
      const auto pattern = static_cast<uint8_t>(bits >> byte * 8);
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(out),
          _mm256_add_epi32(_mm256_load_si256(reinterpret_cast<const __m256i*>(&kBitPositions[pattern])), bases));
      out += std::popcount(pattern);
      bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
    }
  }
};

/// Gathers in vectors, since turning one into bits is the dearest step. It leaves the end to `surveyLoop`.
MORSEL_AVX2 Survey survey(const char* text, uint32_t from, uint32_t to, char quote) {
  __m256i quotes = _mm256_setzero_si256();
  __m256i returns = quotes;
  __m256i all = quotes;
  __m256i lines = quotes;
  uint32_t at = from;
  constexpr uint32_t kStretch = 16 * sizeof(__m256i);
  for (; at + kStretch <= to; at += kStretch) {
    __m256i counts = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (const char* block = text + at; block < text + at + kStretch; block += sizeof(__m256i)) {
      const __m256i bytes = Avx2::load(block);
      const __m256i isReturn = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r'));
      const __m256i isLone = isReturn & ~_mm256_cmpeq_epi8(Avx2::load(block + 1), _mm256_set1_epi8('\n'));
      counts = _mm256_sub_epi8(counts, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')) | isLone);
      quotes |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(quote));
      returns |= isReturn;
      all |= bytes;
    }
    lines += _mm256_sad_epu8(counts, _mm256_setzero_si256());
  }
  Survey found = surveyLoop<Avx2>(text, at, to, quote);
  found.lineCount += lines[0] + lines[1] + lines[2] + lines[3];
  found.hasQuotes |= _mm256_movemask_epi8(quotes) != 0 && quote != Dialect::kNone;
  found.hasCarriageReturns |= _mm256_movemask_epi8(returns) != 0;
  found.isAscii &= _mm256_movemask_epi8(all) == 0;
  return found;
}

/// What can be wrong with a byte and the one before it, a bit for each, after Keiser and Lemire.
enum PairFault : uint8_t {
  kTooShort = 1,
  kTooLong = 2,
  kOverlongThree = 4,
  kTooLarge = 8,
  kSurrogate = 16,
  kOverlongTwo = 32,
  /// Below F0 90, or from F5 80 on.
  kOutsideFour = 64,
  /// This one is right within a sequence of three or four bytes.
  kTwoContinuations = 128,
};

/// For each value of a half byte, the faults that it allows: the first byte's high and low half, and the second's high.
constexpr auto kPairFaults = [] {
  std::array<std::array<uint8_t, 16>, 3> tables{};
  const auto add = [&](PairFault fault, std::array<uint16_t, 3> halves) {
    for (size_t table = 0; table < tables.size(); ++table)
      for (size_t half = 0; half < 16; ++half) tables[table][half] |= (halves[table] >> half & 1) * fault;
  };
  constexpr uint16_t kAny = 0xFFFF;
  constexpr uint16_t kContinuation = 0x0F00;
  add(kTooShort, {0xF000, kAny, kAny - kContinuation});
  add(kTooLong, {0x00FF, kAny, kContinuation});
  add(kOverlongTwo, {1 << 0xC, 0x0003, kContinuation});
  add(kOverlongThree, {1 << 0xE, 1, 0x0300});
  add(kSurrogate, {1 << 0xE, 1 << 0xD, 0x0C00});
  add(kTooLarge, {1 << 0xF, 0xFFF0, 0x0E00});
  add(kOutsideFour, {1 << 0xF, 0xFFE1, 0x0100});
  add(kTwoContinuations, {kContinuation, kAny, kContinuation});
  return tables;
}();

MORSEL_AVX2 __m256i faultsOf(size_t table, __m256i halves) {
  const __m256i faults = _mm256_broadcastsi128_si256(loadUnaligned<__m128i>(kPairFaults[table].data()));
  return _mm256_shuffle_epi8(faults, halves & _mm256_set1_epi8(15));
}

/// The ends are left to `utf8Loop`, since the bytes around the text mean nothing.
MORSEL_AVX2 bool isUtf8(const char* text, uint32_t from, uint32_t to) {
  __m256i broken = _mm256_setzero_si256();
  constexpr uint32_t kLongest = 4;
  if (to - from < 2 * kBlockBytes) return utf8Loop<Avx2>(text, from, to);
  uint32_t at = from + kLongest;
  for (; at + 32 <= to; at += 32) {
    const __m256i before = Avx2::load(text + at - 1);
    const __m256i faults = faultsOf(0, _mm256_srli_epi16(before, 4)) & faultsOf(1, before) &
                           faultsOf(2, _mm256_srli_epi16(Avx2::load(text + at), 4));
    const __m256i isOwed = _mm256_subs_epu8(Avx2::load(text + at - 2), _mm256_set1_epi8(0xE0 - 0x80)) |
                           _mm256_subs_epu8(Avx2::load(text + at - 3), _mm256_set1_epi8(0xF0 - 0x80));
    broken |= faults ^ (isOwed & _mm256_set1_epi8(static_cast<char>(kTwoContinuations)));
  }
  uint32_t rest = at - 1;
  while (at - rest < kLongest && (text[rest] & 0xC0) == 0x80) --rest;
  return _mm256_testz_si256(broken, broken) != 0 && utf8Loop<Avx2>(text, from, from + kLongest) &&
         utf8Loop<Avx2>(text, rest, to);
}

MORSEL_AVX2 Index index(const IndexRequest& request) { return indexLoop<Avx2>(request); }

/// `Text::ofPadded`, two rows at a time.
MORSEL_AVX2 void texts(const Fields& column, Text* values, uint8_t* valid) {
  const Fields fields = column;
  const __m256i positions =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  const __m256i capacity = _mm256_set1_epi32(Text::kInlineCapacity);
  const __m256i text = _mm256_set1_epi64x(reinterpret_cast<int64_t>(fields.text));
  const __m256i tails = _mm256_setr_epi64x(0, -1, 0, -1);
  const auto at = [](const void* address) { return static_cast<const __m128i*>(address); };
  uint32_t row = 0;
  for (const uint32_t* first = fields.bounds; row + 2 <= fields.count; row += 2, first += 2 * fields.stride) {
    const uint32_t* const second = first + fields.stride;
    const __m256i bounds = _mm256_loadu2_m128i(at(second), at(first));
    const __m256i begins = _mm256_add_epi32(_mm256_shuffle_epi32(bounds, 0x00), _mm256_set1_epi32(1));
    const __m256i lengths = _mm256_sub_epi32(_mm256_shuffle_epi32(bounds, 0x55), begins);
    const __m256i inlineLengths = _mm256_shuffle_epi8(_mm256_min_epu32(lengths, capacity), _mm256_setzero_si256());
    __m256i views = _mm256_loadu2_m128i(at(fields.text + (*second + 1) - 4), at(fields.text + (*first + 1) - 4));
    views = _mm256_blend_epi32(views & _mm256_cmpgt_epi8(inlineLengths, positions), lengths, 0x11);
    views =
        _mm256_blendv_epi8(views, text + _mm256_srli_epi64(begins, 32), _mm256_cmpgt_epi32(lengths, capacity) & tails);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values + row), views);
    const __m256i hasText = _mm256_cmpgt_epi32(lengths, _mm256_setzero_si256());
    storeUnaligned<uint16_t>(valid + row, _mm256_movemask_epi8(hasText) >> 8 & 0x0101);
  }
  textLoop(fields.from(row), values + row, valid + row);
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
  static constexpr Kernels kKernels{survey,
                                    isUtf8,
                                    index,
                                    texts,
                                    numbersByFour<int64_t>,
                                    longNumbers<int64_t>,
                                    numbersByFour<double>,
                                    longNumbers<double>,
                                    dates,
                                    timestamps};
  return kKernels;
}

}  // namespace morsel::csv

#endif
