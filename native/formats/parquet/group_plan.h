#pragma once

#include <map>

#include "formats/parquet/page_index.h"

namespace morsel::parquet {

/// What a scan wants of a file.
struct Request {
  const Footer& footer;
  /// The indexes of the leaves that it may read.
  std::vector<size_t> leaves;
  std::vector<Test> tests;

  /// By the footer alone.
  bool mayPass(size_t group) const;
};

/// Which rows and pages of a row group to read, as its Bloom filters and page indexes show.
class GroupPlan {
 public:
  GroupPlan(const Request& request, size_t group, const BudgetPtr& budget);

  /// Gives false if it waits for input, and must then be called again. Once done, it announces the pages to the input.
  bool make(Input& input);

  size_t group() const { return group_; }
  const RowRanges& rows() const { return rows_; }
  ChunkPlan chunkPlan(size_t leaf) const;

 private:
  /// Each of these goes on past bytes that have not come, so that their requests overlap, and sets `isWaiting_`.
  std::optional<std::string_view> fetch(Input& input, Region region);
  bool passesBloomFilter(Input& input, const Test& test);
  void applyPageIndex(Input& input, const Test& test);
  const BudgetVector<PageLocation>* locatePages(Input& input, size_t leaf);
  void announce(Input& input);

  const Request& request_;
  const size_t group_;
  const BudgetPtr budget_;
  RowRanges rows_;
  std::map<std::pair<int64_t, int64_t>, Buffer> fetched_;
  std::map<size_t, BudgetVector<PageLocation>> pages_;
  bool isWaiting_ = false;
  bool isMade_ = false;
};

}  // namespace morsel::parquet
