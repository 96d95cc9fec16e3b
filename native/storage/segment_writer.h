#pragma once

#include <span>
#include <vector>

#include "storage/chunk_writer.h"
#include "storage/schema.h"

namespace morsel::storage {

/// Builds segments, one after another, on the NUMA node of the calling thread.
class SegmentWriter {
 public:
  /// `coders` is empty, or has a place for each column.
  explicit SegmentWriter(const Schema& schema, std::span<const std::unique_ptr<TextCoder>> coders = {});

  ChunkWriter& column(size_t index) { return columns_[index]; }
  /// Call it once every column has been given the rows.
  void addRows(uint32_t count) { rows_ += count; }
  uint32_t rows() const { return rows_; }
  size_t weight() const;
  /// Gives the rows since the last call. There must be some.
  SegmentPtr finish();

 private:
  const Schema& schema_;
  std::vector<ChunkWriter> columns_;
  uint32_t rows_ = 0;
};

/// One segment with the rows of all.
SegmentPtr merge(const Schema& schema, std::span<const SegmentPtr> segments);

}  // namespace morsel::storage
