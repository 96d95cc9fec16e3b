#pragma once

#include <span>
#include <vector>

#include "runtime/state.h"
#include "storage/schema.h"
#include "storage/segment.h"

namespace morsel::storage {

class Load;

/// What all the chunks of a column have in common. `ColumnSummary` in src/sources/memory-table/version.ts mirrors it.
struct ColumnSummary {
  void include(const Chunk& chunk);

  Encoding encoding = Encoding::absent;
  int scale = 0;
  Bounds bounds;
  uint64_t nulls = 0;
  /// The dictionary of every chunk so far, which further loads use. Null once a chunk has gone without it.
  std::shared_ptr<Dictionary> dictionary;
  Sketch sketch;
};

/// An immutable state of a table. Its segments are a body, which it shares with the versions around it, and a tail of a
/// few small ones, so that a small append costs the same whatever the table's size.
class Version : public State {
 public:
  struct Position {
    const Segment* segment;
    /// The table's rows before the segment.
    uint64_t begin;
  };

  /// An empty table, with dictionaries of its own.
  explicit Version(SchemaPtr schema);
  /// The rows of `base`, then those of `added`. Holding their `load` keeps its dictionary entries until `commit`.
  Version(const Version& base, std::span<const SegmentPtr> added, std::shared_ptr<const Load> load);

  const SchemaPtr& schema() const { return schema_; }
  uint64_t rows() const { return tail_.end; }
  /// The segment that holds a row.
  Position find(uint64_t row) const;
  ColumnSummary summary(size_t column) const;
  void commit();

 private:
  struct SegmentList {
    explicit SegmentList(const BudgetPtr& budget) : segments(budget), begins(budget) {}

    void push(SegmentPtr segment);
    Position find(uint64_t row) const;

    BudgetVector<SegmentPtr> segments;
    BudgetVector<uint64_t> begins;
    uint64_t end = 0;
  };
  struct Body {
    SegmentList list;
    std::vector<ColumnSummary> summaries;
  };

  void extendBody(std::span<const SegmentPtr> segments);

  SchemaPtr schema_;
  std::shared_ptr<const Body> body_;
  SegmentList tail_;
  std::shared_ptr<const Load> uncommitted_;
};

}  // namespace morsel::storage
