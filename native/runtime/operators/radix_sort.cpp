#include "runtime/operators/radix_sort.h"

#include <algorithm>
#include <bit>

#include "memory/allocator.h"
#include "runtime/prefetch.h"

namespace morsel {
namespace {

/** A word holds this many bytes of a text, and then how many are left, up to one more. */
constexpr size_t kBytesInWord = 7;
constexpr size_t kFewEntries = 24;
constexpr int kMostDigitBits = 11;

void insertionSort(std::span<SortEntry> entries) {
  for (size_t next = 1; next < entries.size(); ++next) {
    const SortEntry entry = entries[next];
    size_t place = next;
    for (; place > 0 && entries[place - 1].word > entry.word; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

void sortByWord(std::span<SortEntry> entries, SortEntry* spare) {
  if (entries.size() <= kFewEntries) return insertionSort(entries);
  uint64_t min = UINT64_MAX;
  uint64_t max = 0;
  bool sorted = true;
  for (const SortEntry& entry : entries) {
    sorted &= entry.word >= max;
    min = std::min(min, entry.word);
    max = std::max(max, entry.word);
  }
  if (sorted) return;

  const int digitBits = std::min(static_cast<int>(std::bit_width(entries.size())), kMostDigitBits);
  const int shift = std::max(static_cast<int>(std::bit_width(max - min)) - digitBits, 0);
  const size_t digits = ((max - min) >> shift) + 1;
  size_t ends[size_t{1} << kMostDigitBits];
  std::fill_n(ends, digits, 0);
  for (const SortEntry& entry : entries) ++ends[(entry.word - min) >> shift];
  for (size_t digit = 0, total = 0; digit < digits; ++digit) total += std::exchange(ends[digit], total);
  for (const SortEntry& entry : entries) spare[ends[(entry.word - min) >> shift]++] = entry;
  std::copy_n(spare, entries.size(), entries.begin());
  if (shift == 0) return;
  for (size_t digit = 0, begin = 0; digit < digits; begin = ends[digit++])
    if (ends[digit] - begin > 1) sortByWord(entries.subspan(begin, ends[digit] - begin), spare);
}

uint64_t wordOf(const KeyLayout::Part& part, const std::byte* row, size_t depth) {
  if (!part.isText) return loadUnaligned<uint64_t>(row + part.offset);
  return sortWordOf(loadUnaligned<Text>(row + part.offset), depth, part.descending);
}

/** Entries whose keys agree before byte `depth` of one part. */
struct Tie {
  std::span<SortEntry> entries;
  size_t part;
  size_t depth;
};

void findTies(const Tie& sorted, const KeyLayout& keys, BudgetVector<Tie>& ties) {
  const KeyLayout::Part& part = keys.parts()[sorted.part];
  const bool isLast = sorted.part + 1 == keys.parts().size();
  if (isLast && !part.isText) return;
  const std::span<SortEntry> entries = sorted.entries;
  for (size_t begin = 0, end = 1; begin < entries.size(); begin = end++) {
    const uint64_t word = entries[begin].word;
    while (end < entries.size() && entries[end].word == word) ++end;
    if (end - begin == 1) continue;
    const bool textGoesOn = part.isText && static_cast<uint8_t>(part.descending ? ~word : word) > kBytesInWord;
    if (textGoesOn)
      ties.push_back({entries.subspan(begin, end - begin), sorted.part, sorted.depth + kBytesInWord});
    else if (!isLast)
      ties.push_back({entries.subspan(begin, end - begin), sorted.part + 1, 0});
  }
}

/** Starts loading the keys of the last ties, and gives how many ties lie before those. */
size_t prefetchTies(std::span<const Tie> ties, const KeyLayout& keys) {
  size_t first = ties.size();
  for (size_t entries = 0; first > 0 && entries < kVectorSize;) entries += ties[--first].entries.size();
  for (const Tie& tie : ties.subspan(first))
    for (const SortEntry& entry : tie.entries) prefetch(entry.row + keys.parts()[tie.part].offset);
  for (const Tie& tie : ties.subspan(first))
    for (const SortEntry& entry : keys.hasText() ? tie.entries : std::span<SortEntry>()) keys.prefetchTexts(entry.row);
  return first;
}

}  // namespace

uint64_t sortWordOf(const Text& text, size_t depth, bool descending) {
  const size_t left = text.size() - depth;
  uint64_t bytes = 0;
  if (left > kBytesInWord)
    bytes = loadUnaligned<uint64_t>(text.data() + depth);
  else
    std::memcpy(&bytes, text.data() + depth, left);
  const uint64_t word = (__builtin_bswap64(bytes) & ~uint64_t{0xff}) | std::min(left, kBytesInWord + 1);
  return descending ? ~word : word;
}

uint64_t firstSortWord(const KeyLayout& keys, const std::byte* row) { return wordOf(keys.parts()[0], row, 0); }

uint64_t leadingSortWord(const KeyLayout& keys, const std::byte* row) {
  const auto& parts = keys.parts();
  const uint64_t first = wordOf(parts[0], row, 0);
  const int spare = parts[0].spareBits;
  if (spare == 0 || parts.size() == 1) return first;
  return first << spare | wordOf(parts[1], row, 0) << parts[1].spareBits >> (64 - spare);
}

void sortEntries(std::span<SortEntry> entries, const KeyLayout& keys, const BudgetPtr& budget) {
  const Buffer spare(budget, entries.size_bytes());
  BudgetVector<Tie> ties(budget);
  sortByWord(entries, spare.as<SortEntry>());
  findTies({entries, 0, 0}, keys, ties);
  // Rows are asked for, a batch of ties at a time, as their first tie comes up. Later ties find them in the cache.
  for (size_t fetched = ties.size(); !ties.empty();) {
    if (ties.size() <= fetched) fetched = prefetchTies(ties, keys);
    const Tie tie = ties.back();
    ties.pop_back();
    for (SortEntry& entry : tie.entries) entry.word = wordOf(keys.parts()[tie.part], entry.row, tie.depth);
    sortByWord(tie.entries, spare.as<SortEntry>());
    findTies(tie, keys, ties);
  }
}

}  // namespace morsel
