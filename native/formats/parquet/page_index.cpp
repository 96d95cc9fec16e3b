#include "formats/parquet/page_index.h"

#include "formats/parquet/thrift.h"

namespace morsel::parquet {
namespace {

/// Calls `visit(page, overlap)` wherever a page and a range have rows in common, in order.
template <class Visit>
void forEachOverlap(std::span<const PageLocation> pages, const RowRanges& rows, Visit visit) {
  size_t page = 0;
  for (auto range = rows.begin(); range != rows.end() && page < pages.size();) {
    const uint64_t pageEnd = page + 1 < pages.size() ? pages[page + 1].firstRow : UINT64_MAX;
    const RowRange overlap{std::max(range->begin, pages[page].firstRow), std::min(range->end, pageEnd)};
    if (overlap.begin < overlap.end) visit(page, overlap);
    if (pageEnd <= range->end)
      ++page;
    else
      ++range;
  }
}

}  // namespace

BudgetVector<PageLocation> parseOffsetIndex(std::string_view bytes, uint64_t rows, uint64_t dataEnd,
                                            const BudgetPtr& budget) {
  BudgetVector<PageLocation> pages(budget);
  ThriftReader in(bytes);
  const auto parseLocation = [&] {
    uint64_t offset = UINT64_MAX;
    uint64_t size = UINT64_MAX;
    uint64_t firstRow = UINT64_MAX;
    in.fields([&](int id) {
      if (id == 1) offset = in.integer();
      if (id == 2) size = in.integer();
      if (id == 3) firstRow = in.integer();
    });
    const bool follows =
        pages.empty() ? firstRow == 0 : firstRow >= pages.back().firstRow && offset > pages.back().offset;
    if (!follows || firstRow > rows || offset > dataEnd || size > dataEnd - offset)
      corrupt("the offset index has a page that is out of place");
    pages.push_back({offset, firstRow, offset + size});
  };
  in.fields([&](int id) {
    if (id == 1) in.elements(parseLocation);
  });
  return pages;
}

BudgetVector<uint8_t> testPages(std::string_view columnIndex, const Test& test, const Footer& footer,
                                const BudgetPtr& budget) {
  BudgetVector<uint8_t> isAllNull(budget);
  BudgetVector<Statistics> pages(budget);
  ThriftReader in(columnIndex);
  const auto fill = [&](auto take) {
    size_t page = 0;
    in.elements([&] {
      if (page == pages.size()) corrupt("the lists of a column index differ in length");
      take(pages[page++]);
    });
  };
  in.fields([&](int id) {
    if (id == 1) in.elements([&] { isAllNull.push_back(in.boolean()); });
    pages.resize(isAllNull.size());
    if (id == 2) fill([&](Statistics& page) { page.min = in.binary(); });
    if (id == 3) fill([&](Statistics& page) { page.max = in.binary(); });
    if (id == 5) fill([&](Statistics& page) { page.nulls = in.integer(); });
    if (id == 8) fill([&](Statistics& page) { page.nans = in.integer(); });
  });
  BudgetVector<uint8_t> mayPass(budget);
  for (size_t page = 0; page < pages.size(); ++page) {
    // A writer that kept no statistics for a page has been known to call it all NULL, with no count of its NULLs.
    const bool isUnknown = isAllNull[page] && pages[page].nulls <= 0;
    mayPass.push_back(isUnknown || test.mayPass(footer, pages[page], isAllNull[page]));
  }
  return mayPass;
}

RowRanges keepPages(const RowRanges& rows, std::span<const PageLocation> pages, std::span<const uint8_t> isChosen) {
  if (pages.size() != isChosen.size()) corrupt("the column index and the offset index differ in their pages");
  RowRanges kept(rows.get_allocator());
  forEachOverlap(pages, rows, [&](size_t page, RowRange overlap) {
    if (!isChosen[page]) return;
    if (!kept.empty() && kept.back().end == overlap.begin)
      kept.back().end = overlap.end;
    else
      kept.push_back(overlap);
  });
  return kept;
}

void planReads(std::span<PageLocation> pages, const RowRanges& rows, std::vector<ByteRange>& reads) {
  BudgetVector<uint8_t> isWanted(pages.size() + 1, 0, rows.get_allocator());
  forEachOverlap(pages, rows, [&](size_t page, RowRange) { isWanted[page] = 1; });
  for (size_t page = pages.size(); page-- > 0;) {
    if (isWanted[page] && isWanted[page + 1]) pages[page].readEnd = pages[page + 1].readEnd;
  }
  for (size_t page = 0; page < pages.size(); ++page) {
    if (isWanted[page] && (page == 0 || !isWanted[page - 1]))
      reads.push_back({pages[page].offset, pages[page].readEnd - pages[page].offset});
  }
}

}  // namespace morsel::parquet
