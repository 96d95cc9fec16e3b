#pragma once

#include "formats/parquet/leaf_reader.h"
#include "formats/parquet/statistics.h"
#include "memory/allocator.h"

namespace morsel::parquet {

struct RowRange {
  uint64_t begin;
  uint64_t end;
};
/// In order, and apart.
using RowRanges = BudgetVector<RowRange>;

/// The locations of a chunk's pages, in the order of their rows. Each one's `readEnd` is its own end.
BudgetVector<PageLocation> parseOffsetIndex(std::string_view bytes, uint64_t rows, uint64_t dataEnd,
                                            const BudgetPtr& budget);

/// For each page, whether it may hold a row that passes the test.
BudgetVector<uint8_t> testPages(std::string_view columnIndex, const Test& test, const Footer& footer,
                                const BudgetPtr& budget);

/// Those of the rows that lie in the chosen pages.
RowRanges keepPages(const RowRanges& rows, std::span<const PageLocation> pages, std::span<const uint8_t> isChosen);

/// Sets each page's `readEnd` for reading these rows, and adds the bytes that they need.
void planReads(std::span<PageLocation> pages, const RowRanges& rows, std::vector<ByteRange>& reads);

}  // namespace morsel::parquet
