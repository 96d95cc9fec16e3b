#include "storage/segment_writer.h"

#include <utility>

#include "memory/pages.h"

namespace morsel::storage {

SegmentWriter::SegmentWriter(const Schema& schema, std::span<const std::unique_ptr<TextCoder>> coders)
    : schema_(schema) {
  columns_.reserve(schema.columns.size());
  for (size_t index = 0; index < schema.columns.size(); ++index) {
    columns_.emplace_back(schema.budget, schema.columns[index].type, coders.empty() ? nullptr : coders[index].get());
  }
}

size_t SegmentWriter::weight() const {
  size_t bytes = 0;
  for (const ChunkWriter& column : columns_) bytes += column.bytes();
  return schema_.weightOf(rows_, bytes);
}

SegmentPtr SegmentWriter::finish() {
  auto segment = std::allocate_shared<Segment>(BudgetAllocator<Segment>(schema_.budget), schema_.budget);
  segment->weight = weight();
  segment->rows = std::exchange(rows_, 0);
  segment->node = nodeOfThisThread();
  segment->chunks.reserve(columns_.size());
  for (ChunkWriter& column : columns_) segment->chunks.push_back(column.finish());
  return segment;
}

SegmentPtr merge(const Schema& schema, std::span<const SegmentPtr> segments) {
  if (segments.size() == 1) return segments.front();
  SegmentWriter writer(schema);
  for (const SegmentPtr& segment : segments) {
    for (size_t index = 0; index < segment->chunks.size(); ++index) {
      writer.column(index).append(segment->chunks[index], segment->rows);
    }
    writer.addRows(segment->rows);
  }
  return writer.finish();
}

}  // namespace morsel::storage
