#include "storage/version.h"

#include <utility>

#include "storage/load.h"
#include "storage/segment_writer.h"

namespace morsel::storage {
namespace {

/// Decides which of the segments that an append brings are settled for good, and merges the small ones.
class Compaction {
 public:
  Compaction(const Schema& schema, std::span<const SegmentPtr> tail)
      : schema_(schema), tail_(tail.begin(), tail.end()), older_(tail.size()), allowance_(2 * schema.segmentRows) {
    for (const SegmentPtr& segment : tail) tailWeight_ += segment->weight;
  }

  void add(const SegmentPtr& segment) {
    if (!schema_.isSmall(segment->weight)) settleTail();
    tail_.push_back(segment);
    tailWeight_ += segment->weight;
    if (!schema_.isSmall(tailWeight_)) settleTail();
  }

  /// Leaves each segment of the tail at least twice as heavy as the next. The tail is then of logarithmic length, and a
  /// row is copied a logarithmic number of times.
  void finish() {
    if (older_ == tail_.size()) return;
    size_t first = tail_.size();
    size_t weight = 0;
    while (first > older_ || (first > 0 && tail_[first - 1]->weight < 2 * weight)) weight += tail_[--first]->weight;
    tail_[first] = merge(schema_, std::span(tail_).subspan(first));
    tail_.resize(first + 1);
  }

  const std::vector<SegmentPtr>& settled() const { return settled_; }
  const std::vector<SegmentPtr>& tail() const { return tail_; }

 private:
  void settleTail() {
    if (tail_.size() > 1 && tailWeight_ <= allowance_) {
      allowance_ -= tailWeight_;
      settled_.push_back(merge(schema_, tail_));
    } else {
      settled_.insert(settled_.end(), tail_.begin(), tail_.end());
    }
    tail_.clear();
    tailWeight_ = 0;
    older_ = 0;
  }

  const Schema& schema_;
  std::vector<SegmentPtr> settled_;
  std::vector<SegmentPtr> tail_;
  size_t tailWeight_ = 0;
  /// How many of the tail's segments were there before.
  size_t older_;
  /// The weight that may still be merged. This runs on the JS thread, whose pause it bounds.
  size_t allowance_;
};

}  // namespace

void ColumnSummary::include(const Chunk& chunk) {
  nulls += chunk.nulls;
  if (chunk.sketch) sketch.merge(*chunk.sketch);
  const Format& format = chunk.format;
  if (format.encoding == Encoding::absent) return;
  if (encoding == Encoding::absent) {
    *this = {format.encoding, format.scale, chunk.bounds, nulls, chunk.dictionary, sketch};
  } else if (encoding != format.encoding || dictionary != chunk.dictionary) {
    *this = {.encoding = Encoding::plain, .nulls = nulls, .sketch = sketch};
  } else {
    const int largest = std::max(scale, format.scale);
    bounds = hull(rescale(bounds, largest - scale), rescale(chunk.bounds, largest - format.scale));
    scale = largest;
  }
}

Version::Version(SchemaPtr schema) : schema_(std::move(schema)), tail_(schema_->budget) {
  std::vector<ColumnSummary> summaries(schema_->columns.size());
  for (size_t column = 0; column < summaries.size(); ++column) {
    if (schema_->columns[column].mayUseDictionary) {
      summaries[column].dictionary = std::make_shared<Dictionary>(schema_->budget);
    }
  }
  body_ = std::make_shared<Body>(Body{tail_, std::move(summaries)});
}

Version::Version(const Version& base, std::span<const SegmentPtr> added, std::shared_ptr<const Load> load)
    : schema_(base.schema_), body_(base.body_), tail_(schema_->budget), uncommitted_(std::move(load)) {
  Compaction compaction(*schema_, base.tail_.segments);
  for (const SegmentPtr& segment : added) compaction.add(segment);
  compaction.finish();
  if (!compaction.settled().empty()) extendBody(compaction.settled());
  tail_.end = body_->list.end;
  for (const SegmentPtr& segment : compaction.tail()) tail_.push(segment);
}

void Version::extendBody(std::span<const SegmentPtr> segments) {
  auto body = std::make_shared<Body>(*body_);
  for (const SegmentPtr& segment : segments) {
    body->list.push(segment);
    for (size_t column = 0; column < body->summaries.size(); ++column) {
      body->summaries[column].include(segment->chunks[column]);
    }
  }
  body_ = std::move(body);
}

Version::Position Version::find(uint64_t row) const { return (row < body_->list.end ? body_->list : tail_).find(row); }

ColumnSummary Version::summary(size_t column) const {
  ColumnSummary summary = body_->summaries.at(column);
  for (const SegmentPtr& segment : tail_.segments) summary.include(segment->chunks[column]);
  return summary;
}

void Version::commit() {
  if (const auto load = std::exchange(uncommitted_, nullptr)) load->commit(*this);
}

void Version::SegmentList::push(SegmentPtr segment) {
  begins.push_back(end);
  end += segment->rows;
  segments.push_back(std::move(segment));
}

Version::Position Version::SegmentList::find(uint64_t row) const {
  const size_t index = std::upper_bound(begins.begin(), begins.end(), row) - begins.begin() - 1;
  return {segments[index].get(), begins[index]};
}

}  // namespace morsel::storage
