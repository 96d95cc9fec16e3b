#include "runtime/operators/join_table.h"

#include <atomic>
#include <bit>

#include "runtime/cpu.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

constexpr uint64_t kLargestSpan = uint64_t{1} << 31;

uint32_t filterBitsOf(uint64_t hash) {
  return 1U << (hash >> 8 & 31) | 1U << (hash >> 13 & 31) | 1U << (hash >> 18 & 31);
}
bool isMatchable(const std::byte* row) { return loadUnaligned<uint64_t>(row) != JoinTable::kUnmatchable; }

void setBits(uint32_t& word, uint32_t bits, bool alone) {
  if (alone)
    word |= bits;
  else if (const std::atomic_ref shared(word); (shared.load(std::memory_order_relaxed) & bits) != bits)
    shared.fetch_or(bits, std::memory_order_relaxed);
}

void pushOnChain(uint64_t& head, std::byte* row, uint64_t tag, bool alone) {
  const std::atomic_ref shared(head);
  uint64_t old = shared.load(std::memory_order_relaxed);
  const auto entry = [&] { return reinterpret_cast<uint64_t>(row) | (old & ~JoinTable::kAddressMask) | tag; };
  if (alone)
    head = entry();
  else
    while (!shared.compare_exchange_weak(old, entry(), std::memory_order_relaxed)) {
    }
  storeUnaligned(row, old);
}

uint32_t rankOf(const uint32_t* bits, const uint32_t* ranks, uint64_t bit) {
  return ranks[bit / 32] + std::popcount(bits[bit / 32] & ((1U << bit % 32) - 1));
}

#ifdef MORSEL_AVX512
MORSEL_AVX512 void testBitmapWide(const uint64_t* keys, uint32_t count, const uint32_t* bits, uint64_t min,
                                  uint64_t span, uint8_t* present) {
  const __m512i offset = _mm512_set1_epi64(static_cast<int64_t>(min));
  const __m512i limit = _mm512_set1_epi64(static_cast<int64_t>(span));
  const __m512i lowHalves = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  for (uint32_t row = 0; row < count; row += 16) {
    const auto inside = static_cast<__mmask16>(_bzhi_u32(0xffff, std::min(count - row, 16U)));
    const __m512i first =
        _mm512_min_epu64(_mm512_sub_epi64(_mm512_maskz_loadu_epi64(inside, keys + row), offset), limit);
    const __m512i second =
        _mm512_min_epu64(_mm512_sub_epi64(_mm512_maskz_loadu_epi64(inside >> 8, keys + row + 8), offset), limit);
    const __m512i bit = _mm512_permutex2var_epi32(first, lowHalves, second);
    const __m512i index = _mm512_srli_epi32(bit, 5);
    // A small bitmap fits in two registers, which is much faster than a gather.
    const __m512i words =
        span < 1024 ? _mm512_permutex2var_epi32(_mm512_loadu_si512(bits), index, _mm512_loadu_si512(bits + 16))
                    : _mm512_i32gather_epi32(index, bits, 4);
    const __mmask16 found = _mm512_test_epi32_mask(_mm512_rorv_epi32(words, bit), _mm512_set1_epi32(1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(present + row), _mm_maskz_set1_epi8(found, 1));
  }
}
#endif

}  // namespace

JoinTable::JoinTable(const Spec& spec, const BudgetPtr& budget)
    : RowBuffer(spec, budget),
      keys_(spec["keys"]),
      bitmapSpan_(spec["bitmapSpan"].size()),
      bitmapSpanPerRow_(spec["bitmapSpanPerRow"].size()),
      wantsFilter_(spec["filter"].flag()) {}

void JoinTable::chooseForm() {
  if (min_ > max_) min_ = max_ = 0;
  isBitmap_ =
      keys_.isOneWord() && max_ - min_ < std::min(std::max(bitmapSpan_, bitmapSpanPerRow_ * count()), kLargestSpan);
  if (isBitmap_) {
    span_ = max_ - min_ + 1;
    bits_ = Buffer(budget(), std::max<size_t>(span_ / 32 + 1, 32) * 4, Fill::zero);
    return;
  }
  const uint64_t capacity = std::bit_ceil(std::max<uint64_t>(count() * 2, 64));
  heads_ = Buffer(budget(), capacity * 8, Fill::zero);
  directoryShift_ = 64 - std::countr_zero(capacity);
  filterShift_ = directoryShift_ + 2;
  if (wantsFilter_) bits_ = Buffer(budget(), capacity, Fill::zero);
  nobody_ = Buffer(budget(), width(), Fill::zero);
}

void JoinTable::mark(std::byte* const* rows, size_t count, bool alone) {
  auto* bits = bits_.as<uint32_t>();
  // Neighbouring rows often share a word, which then takes one atomic operation.
  uint64_t word = 0;
  uint32_t pending = 0;
  for (size_t index = 0; index < count; ++index) {
    if (!isMatchable(rows[index])) continue;
    const uint64_t bit = bitOf(rows[index]);
    if (bit / 32 != word) setBits(bits[std::exchange(word, bit / 32)], std::exchange(pending, 0), alone);
    pending |= 1U << bit % 32;
  }
  setBits(bits[word], pending, alone);
}

void JoinTable::rankKeys() {
  if (!isBitmap_) return;
  ranks_ = Buffer(budget(), bits_.size());
  const auto* bits = bits_.as<uint32_t>();
  auto* ranks = ranks_.as<uint32_t>();
  uint32_t distinct = 0;
  for (size_t word = 0, words = bits_.size() / 4; word < words; ++word) {
    ranks[word] = distinct;
    distinct += std::popcount(bits[word]);
  }
  hasUniqueKeys_ = distinct == count();
  heads_ = Buffer(budget(), (size_t{distinct} + 1) * 8, hasUniqueKeys_ ? Fill::any : Fill::zero);
  heads_.as<uint64_t>()[distinct] = 0;
}

void JoinTable::link(std::byte* const* rows, size_t count, bool alone) {
  if (!isBitmap_) return linkHashed(rows, count, alone);
  auto* heads = heads_.as<uint64_t>();
  uint32_t ranks[kVectorSize];
  for (size_t index = 0; index < count; ++index)
    ranks[index] =
        isMatchable(rows[index]) ? rankOf(bits_.as<uint32_t>(), ranks_.as<uint32_t>(), bitOf(rows[index])) : 0;
  for (size_t index = 0; isLarge() && index < count; ++index) prefetch(heads + ranks[index]);
  // Backwards, so that the chains of a small table are in its own order.
  for (size_t index = count; index-- > 0;) {
    std::byte* row = rows[index];
    if (!isMatchable(row)) continue;
    if (hasUniqueKeys_)
      heads[ranks[index]] = reinterpret_cast<uint64_t>(row);
    else
      pushOnChain(heads[ranks[index]], row, 0, alone);
  }
}

void JoinTable::linkHashed(std::byte* const* rows, size_t count, bool alone) {
  auto* heads = heads_.as<uint64_t>();
  uint64_t hashes[kVectorSize];
  for (size_t index = 0; index < count; ++index) hashes[index] = keys_.hash(rows[index]);
  for (size_t index = 0; index < count; ++index) {
    prefetch(heads + (hashes[index] >> directoryShift_));
    if (wantsFilter_) prefetch(bits_.as<uint32_t>() + (hashes[index] >> filterShift_));
  }
  for (size_t index = count; index-- > 0;) {
    if (!isMatchable(rows[index])) continue;
    const uint64_t hash = hashes[index];
    pushOnChain(heads[hash >> directoryShift_], rows[index], tagOf(hash), alone);
    if (wantsFilter_) setBits(bits_.as<uint32_t>()[hash >> filterShift_], filterBitsOf(hash), alone);
  }
}

void JoinTable::findFirst(const Call& call, std::byte** rows, uint64_t* tags) const {
  if (!isBitmap_) return findFirstHashed(call, rows, tags);
  const auto* keys = call.input<uint64_t>(0);
  const auto* bits = bits_.as<uint32_t>();
  const auto* ranks = ranks_.as<uint32_t>();
  const auto* heads = heads_.as<uint64_t>();
  const uint64_t min = min_;
  const uint64_t span = span_;
  const uint32_t count = call.count;
  const auto nowhere = static_cast<uint32_t>(heads_.size() / sizeof(uint64_t) - 1);
  uint32_t places[kVectorSize];
  for (uint32_t row = 0; row < count; ++row) {
    const uint64_t bit = std::min(keys[row] - min, span);
    const uint32_t found = -(bits[bit / 32] >> bit % 32 & 1);
    places[row] = (rankOf(bits, ranks, bit) & found) | (nowhere & ~found);
  }
  for (uint32_t row = 0; row < count; ++row) rows[row] = reinterpret_cast<std::byte*>(heads[places[row]]);
}

void JoinTable::findFirstHashed(const Call& call, std::byte** rows, uint64_t* tags) const {
  const uint32_t count = call.count;
  alignas(64) uint64_t hashes[kVectorSize];
  alignas(64) uint8_t differs[kVectorSize + 64] = {};
  alignas(64) int32_t positions[kVectorSize + 16];
  keys_.hash(call, hashes);
  const auto* heads = heads_.as<uint64_t>();
  const int shift = directoryShift_;
  for (uint32_t row = 0, end = heads_.size() > kCachedBytes / 2 ? count : 0; row < end; ++row)
    prefetch(heads + (hashes[row] >> shift));
  const auto nobody = reinterpret_cast<uint64_t>(nobody_.data());
  for (uint32_t row = 0; row < count; ++row) {
    tags[row] = tagOf(hashes[row]);
    const auto first = reinterpret_cast<uint64_t>(follow(heads[hashes[row] >> shift], tags[row]));
    rows[row] = reinterpret_cast<std::byte*>(first | (nobody & -uint64_t{first == 0}));
  }
  if (isLarge()) prefetchRows(rows, count, width());
  keys_.flagDifferences(call, rows, differs);
  for (uint32_t row = 0; row < count; ++row) {
    const uint64_t isCandidate = -uint64_t{rows[row] != nobody_.data()};
    differs[row] &= isCandidate;
    rows[row] = reinterpret_cast<std::byte*>(reinterpret_cast<uint64_t>(rows[row]) & isCandidate);
  }
  skipOtherKeys(call, rows, tags, positions, selectTrue(differs, count, positions));
}

void JoinTable::skipOtherKeys(const Call& call, std::byte** rows, const uint64_t* tags, int32_t* positions,
                              uint32_t count) const {
  while (count > 0) {
    for (uint32_t index = 0; keys_.hasText() && index < count; ++index) keys_.prefetchTexts(rows[positions[index]]);
    uint32_t left = 0;
    for (uint32_t index = 0; index < count; ++index) {
      const int32_t position = positions[index];
      std::byte* row = rows[position];
      const bool differs = !keys_.equals(row, call, position);
      std::byte* following = next(row, tags[position]);
      __builtin_prefetch(following ? following : row);
      rows[position] = differs ? following : row;
      positions[left] = position;
      left += differs & (following != nullptr);
    }
    count = left;
  }
}

void JoinTable::test(const Call& call, uint8_t* present) const {
  const uint32_t count = call.count;
  const auto* bits = bits_.as<uint32_t>();
  if (!isBitmap_) {
    alignas(64) uint64_t hashes[kVectorSize];
    keys_.hash(call, hashes);
    const int shift = filterShift_;
    for (uint32_t row = 0, end = bits_.size() > kCachedBytes ? count : 0; row < end; ++row)
      prefetch(bits + (hashes[row] >> shift));
    for (uint32_t row = 0; row < count; ++row)
      present[row] = (filterBitsOf(hashes[row]) & ~bits[hashes[row] >> shift]) == 0;
    return;
  }
  const auto* keys = call.input<uint64_t>(0);
  const uint64_t min = min_;
  const uint64_t span = span_;
#ifdef MORSEL_AVX512
  if (hasAvx512()) return testBitmapWide(keys, count, bits, min, span, present);
#endif
  for (uint32_t row = 0; row < count; ++row) {
    const uint64_t bit = std::min(keys[row] - min, span);
    present[row] = bits[bit / 32] >> bit % 32 & 1;
  }
}

}  // namespace morsel
