#pragma once

#include <span>

#include "runtime/operators/keys.h"

namespace morsel {

/** A row, and the word of its key that the sort is looking at. */
struct SortEntry {
  uint64_t word;
  std::byte* row;
};

/** Orders rows as their keys' first part does, as far as one word can tell. */
uint64_t firstSortWord(const KeyLayout& keys, const std::byte* row);
/** The same, filled up with the start of the second part, which settles most ties of a narrow first one. */
uint64_t leadingSortWord(const KeyLayout& keys, const std::byte* row);
/** `firstSortWord` for a text that is a key's first part. */
uint64_t sortWordOf(const Text& text, size_t depth, bool descending);

/** A stable radix sort, most significant word first. The entries come with one of the two words above. */
void sortEntries(std::span<SortEntry> entries, const KeyLayout& keys, const BudgetPtr& budget);

}  // namespace morsel
