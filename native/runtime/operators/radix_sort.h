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
/** The same, for a text that is a key's first part. */
uint64_t sortWordOf(const Text& text, size_t depth, bool descending);

/** A stable radix sort, most significant word first. Each entry comes with its `firstSortWord`. */
void sortEntries(std::span<SortEntry> entries, const KeyLayout& keys, const BudgetPtr& budget);

}  // namespace morsel
