#include <array>
#include <span>

#include "formats/snappy_stream.h"

#if defined(__x86_64__)
namespace morsel::snappy_stream {
namespace {

/// For each period, the positions that repeat the first so many bytes.
alignas(64) constexpr auto kRepeats = [] {
  std::array<std::array<uint8_t, kBlock>, kBlock + 1> table{};
  for (size_t period = 1; period <= kBlock; ++period)
    for (size_t at = 0; at < kBlock; ++at) table[period][at] = at % period;
  return table;
}();

constexpr size_t kMostInBlock = kBlock / 2;
constexpr size_t kBlocksInBatch = 16;
constexpr size_t kMostInBatch = kBlocksInBatch * kMostInBlock;
constexpr uint16_t kIsLiteral = 0x8000;

MORSEL_WITH_AVX512 __m512i bytes(int value) { return _mm512_set1_epi8(static_cast<char>(value)); }
MORSEL_WITH_AVX512 __m512i words(int value) { return _mm512_set1_epi16(static_cast<int16_t>(value)); }

/// The elements that were found in some blocks of input.
struct Batch {
  /// With `kIsLiteral`.
  std::array<uint16_t, kMostInBatch> lengths;
  /// A copy's offset, or where a literal lies from the start of the batch.
  std::array<uint16_t, kMostInBatch> places;
  size_t count = 0;
  size_t inputBytes = 0;
  bool endsAtUnusual = false;
};

/// Every byte of a block is taken for a tag, and points at the tag that would follow. Doubling those pointers five
/// times finds all the real ones, with no chain of loads from one to the next.
MORSEL_WITH_AVX512 void findElements(const uint8_t* in, size_t blocks, Batch& batch) {
  const __m512i positions = _mm512_load_si512(kRepeats[kBlock].data());
  // Both bytes of word `n` come to hold the position of element `n`. These are the words whose `n` has each bit.
  constexpr uint64_t kWordsWithBit[] = {0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000,
                                        0xFFFFFFFF00000000};
  __m512i entry = _mm512_setzero_si512();
  size_t count = 0;
  batch.endsAtUnusual = false;
  for (size_t start = 0; start < blocks * kBlock && !batch.endsAtUnusual; start += kBlock) {
    const __m512i block = _mm512_loadu_si512(in + start);
    const __m512i kinds = block & bytes(3);
    const __m512i uppers = _mm512_srli_epi16(block, 2) & bytes(63);
    const __mmask64 literals = _mm512_testn_epi8_mask(kinds, kinds);
    const __mmask64 unusual = _mm512_cmpeq_epi8_mask(kinds, bytes(kFarCopy)) |
                              _mm512_mask_cmpge_epu8_mask(literals, uppers, bytes(kLongLiteral));
    const __m512i sizes = _mm512_mask_add_epi8(_mm512_add_epi8(kinds, bytes(1)), literals, uppers, bytes(2));
    const __m512i ends = _mm512_mask_add_epi8(positions, ~unusual, positions, sizes);
    // The last tag of the block points at itself, as does an unusual one.
    __m512i jumps = _mm512_mask_mov_epi8(positions, _mm512_cmplt_epu8_mask(ends, bytes(kBlock)), ends);
    __m512i found = entry;
#pragma GCC unroll 5
    for (const uint64_t chosen : kWordsWithBit) {
      found = _mm512_mask_permutexvar_epi8(found, chosen, found, jumps);
      jumps = _mm512_permutexvar_epi8(jumps, jumps);
    }
    const __m512i last = _mm512_permutexvar_epi8(entry, jumps);
    const __m512i exit = _mm512_permutexvar_epi8(last, ends);
    entry = exit & bytes(kBlock - 1);

    const __m512i tags = _mm512_maskz_permutexvar_epi8(0x5555555555555555, found, block);
    const __m512i lows = _mm512_maskz_permutexvar_epi8(0x5555555555555555, found, _mm512_loadu_si512(in + start + 1));
    const __m512i offsets =
        _mm512_mask_permutexvar_epi8(lows, 0xAAAAAAAAAAAAAAAA, found, _mm512_loadu_si512(in + start + 2));
    const __mmask32 isLiteral = _mm512_testn_epi16_mask(tags, words(3));
    const __mmask32 isShort = _mm512_test_epi16_mask(tags, words(kShortCopy));
    const __m512i upper = _mm512_srli_epi16(tags, 2);
    const __m512i lengths =
        _mm512_mask_add_epi16(_mm512_add_epi16(upper, words(1)), isShort, upper & words(7), words(4));
    __m512i places = _mm512_mask_add_epi16(offsets, isShort, lows, _mm512_slli_epi16(tags, 3) & words(0x700));
    places = _mm512_mask_add_epi16(places, isLiteral, found & words(0xFF), words(static_cast<int>(start) + 1));
    _mm512_storeu_si512(&batch.lengths[count], _mm512_mask_add_epi16(lengths, isLiteral, lengths, words(kIsLiteral)));
    _mm512_storeu_si512(&batch.places[count], places);

    const size_t end = _mm_cvtsi128_si32(_mm512_castsi512_si128(exit)) & 0xFF;
    count += __builtin_popcount(_mm512_cmpneq_epi16_mask(found, last));
    batch.inputBytes = start + end;
    if (end < kBlock) [[unlikely]]
      batch.endsAtUnusual = true;
    else
      ++count;
  }
  batch.count = count;
}

/// Sixteen elements, with their addresses worked out.
struct Group {
  static constexpr size_t kSize = 16;

  /// Each copy writes past its element, where later ones put that right.
  template <size_t kBytes>
  MORSEL_WITH_AVX512 void copy(uint8_t* out) const {
#pragma GCC unroll 16
    for (size_t index = 0; index < kSize; ++index) {
      if constexpr (kBytes == kBlock)
        _mm512_storeu_si512(out + starts[index], _mm512_loadu_si512(sources[index]));
      else
        storeUnaligned(out + starts[index], loadUnaligned<__m128i>(sources[index]));
    }
  }

  /// For copies that run into their own output.
  MORSEL_WITH_AVX512 void repeat(uint8_t* out) const {
#pragma GCC unroll 16
    for (size_t index = 0; index < kSize; ++index) {
      const __m512i order = _mm512_load_si512(kRepeats[periods[index]].data());
      _mm512_storeu_si512(out + starts[index], _mm512_permutexvar_epi8(order, _mm512_loadu_si512(sources[index])));
    }
  }

  alignas(64) std::array<const uint8_t*, kSize> sources;
  std::array<uint32_t, kSize> starts;
  std::array<uint32_t, kSize> periods;
  bool hasOverlap;
  bool hasLong;
};

MORSEL_WITH_AVX512 bool copyElements(const Batch& batch, Stream& stream) {
  const __m512i zero = _mm512_setzero_si512();
  const __m512i in = _mm512_set1_epi64(reinterpret_cast<int64_t>(stream.in));
  uint8_t* const out = stream.out;
  const __m512i outs = _mm512_set1_epi64(reinterpret_cast<int64_t>(out));
  const __m512i history = _mm512_set1_epi32(static_cast<int>(std::min<ptrdiff_t>(out - stream.outStart, UINT16_MAX)));
  std::array<Group, kMostInBatch / Group::kSize> groups;
  __m512i written = zero;
  uint32_t faults = 0;
  const size_t groupCount = (batch.count + Group::kSize - 1) / Group::kSize;
  for (size_t index = 0; index < groupCount; ++index) {
    // Lanes past the last element become empty literals.
    const size_t first = index * Group::kSize;
    const auto real = static_cast<__mmask16>(_bzhi_u32(0xFFFF, std::min(batch.count - first, Group::kSize)));
    const __m256i marked = _mm256_maskz_loadu_epi16(real, &batch.lengths[first]);
    const __mmask16 copies = real & ~_mm256_movepi16_mask(marked);
    const __m512i lengths = _mm512_cvtepu16_epi32(marked) & _mm512_set1_epi32(0xFF);
    const __m512i places = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(real, &batch.places[first]));
    __m512i ends = _mm512_add_epi32(lengths, _mm512_alignr_epi32(lengths, zero, 15));
    ends = _mm512_add_epi32(ends, _mm512_alignr_epi32(ends, zero, 14));
    ends = _mm512_add_epi32(ends, _mm512_alignr_epi32(ends, zero, 12));
    ends = _mm512_add_epi32(ends, _mm512_alignr_epi32(ends, zero, 8));
    const __m512i starts = _mm512_add_epi32(written, _mm512_sub_epi32(ends, lengths));
    written = _mm512_add_epi32(written, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), ends));
    faults |= _mm512_mask_cmpge_epu32_mask(copies, _mm512_sub_epi32(places, _mm512_set1_epi32(1)),
                                           _mm512_add_epi32(history, starts));

    Group& group = groups[index];
    const __m512i shifts = _mm512_mask_sub_epi32(places, copies, starts, places);
    const __m512i low = _mm512_cvtepi32_epi64(_mm512_castsi512_si256(shifts));
    const __m512i high = _mm512_cvtepi32_epi64(_mm512_extracti64x4_epi64(shifts, 1));
    _mm512_store_si512(&group.sources[0], _mm512_add_epi64(low, _mm512_mask_mov_epi64(in, copies & 0xFF, outs)));
    _mm512_store_si512(&group.sources[8], _mm512_add_epi64(high, _mm512_mask_mov_epi64(in, copies >> 8, outs)));
    _mm512_store_si512(group.starts.data(), starts);
    const __mmask16 overlaps = _mm512_mask_cmplt_epu32_mask(copies, places, lengths);
    _mm512_store_si512(group.periods.data(), _mm512_mask_mov_epi32(_mm512_set1_epi32(kBlock), overlaps, places));
    group.hasOverlap = overlaps != 0;
    group.hasLong = _mm512_cmpgt_epu32_mask(lengths, _mm512_set1_epi32(16)) != 0;
  }
  if (faults != 0) return false;
  for (const Group& group : std::span(groups).first(groupCount)) {
    if (group.hasOverlap)
      group.repeat(out);
    else if (group.hasLong)
      group.copy<kBlock>(out);
    else
      group.copy<16>(out);
  }
  stream.out += _mm_cvtsi128_si32(_mm512_castsi512_si128(written));
  stream.in += batch.inputBytes;
  return true;
}

}  // namespace

MORSEL_WITH_AVX512 bool runInBatches(Stream& stream) {
  Batch batch;
  while (stream.inLeft() >= kBlockReach && stream.outLeft() >= kBlock && !batch.endsAtUnusual) {
    const size_t blocks = std::min({kBlocksInBatch, (stream.inLeft() - kBlockReach) / kBlock,
                                    (stream.outLeft() - kBlock) / (kMostInBlock * kBlock)});
    if (blocks == 0) break;
    findElements(stream.in, blocks, batch);
    if (!copyElements(batch, stream)) return false;
  }
  return true;
}

}  // namespace morsel::snappy_stream
#endif
