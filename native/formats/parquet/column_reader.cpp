#include "formats/parquet/column_reader.h"

#include <array>

#include "formats/parquet/vectors.h"

namespace morsel::parquet {
namespace {

using Indexes = std::array<uint32_t, kVectorSize + 16>;

/// A column that lies in no list or struct.
class FlatReader final : public ColumnReader {
 public:
  FlatReader(const Leaf& leaf, Input& input, uint64_t dataEnd, const BudgetPtr& budget)
      : pages_(leaf, input, dataEnd, budget),
        budget_(budget),
        indexes_(budget, sizeof(Indexes)),
        valid_(budget, kVectorSize) {}

  void open(const Planner& plan) override { pages_.open(plan(pages_.leaf)); }
  uint64_t pageOffset() const override { return pages_.pageOffset(); }

  void begin(uint64_t firstRow, uint32_t count) override {
    first_ = firstRow;
    count_ = count;
    filled_ = 0;
    hasNulls_ = false;
    pages_.releaseTexts();
  }

  bool load(Decoded& decoded) override {
    while (filled_ < count_) {
      if (!seek(first_ + filled_)) return false;
      const uint32_t rows = std::min(count_ - filled_, pages_.left);
      uint8_t* valid = valid_.as<uint8_t>() + filled_;
      const uint32_t present = takeValidity(rows, valid);
      hasNulls_ |= present < rows;
      if (rows == count_ && pages_.values.isIndexed()) {
        decoded = takeIndexed(present);
      } else if (present == count_) {
        decoded = {pages_.values.take(present), count_};
      } else {
        const size_t width = pages_.leaf.width();
        if (!joined_.data()) joined_ = Buffer(budget_, kVectorSize * width);
        if (present == rows) std::memset(valid, 1, rows);
        expand(width, pages_.values.take(present), valid, rows, joined_.data() + filled_ * width);
        decoded = {joined_.data(), count_};
      }
      filled_ += rows;
    }
    decoded.valid = hasNulls_ ? valid_.as<uint8_t>() : nullptr;
    return true;
  }

 private:
  bool seek(uint64_t row) {
    if (pages_.row + pages_.left <= row) {
      pages_.row += std::exchange(pages_.left, 0);
      if (!pages_.nextPage(row)) return false;
    }
    // Only a vector's first row is ever skipped to, so the validity is free to use.
    uint32_t present = 0;
    while (pages_.row < row)
      present += takeValidity(std::min<uint64_t>(row - pages_.row, kVectorSize), valid_.as<uint8_t>());
    if (present > 0) pages_.values.skip(present);
    return true;
  }

  /// Gives the number of values. Where that is every row, it may leave `valid` unwritten.
  uint32_t takeValidity(uint32_t rows, uint8_t* valid) {
    pages_.left -= rows;
    pages_.row += rows;
    if (pages_.leaf.definition == 0 || pages_.definitions.skipRunOf(1, rows)) return rows;
    pages_.definitions.decode(valid, rows);
    return markEqual(valid, rows, 1);
  }

  Decoded takeIndexed(uint32_t present) {
    auto* indexes = indexes_.as<uint32_t>();
    if (present == count_) {
      pages_.values.takeIndexes(indexes, present);
    } else {
      Indexes dense;
      pages_.values.takeIndexes(dense.data(), present);
      expand(sizeof(uint32_t), dense.data(), valid_.as<uint8_t>(), count_, indexes);
    }
    return {pages_.values.entries(), pages_.values.entryCount(), indexes};
  }

  LeafReader pages_;
  const BudgetPtr budget_;
  Buffer indexes_;
  Buffer valid_;
  /// For a vector that has NULLs or spans pages.
  Buffer joined_;
  uint64_t first_ = 0;
  uint32_t count_ = 0;
  uint32_t filled_ = 0;
  bool hasNulls_ = false;
};

}  // namespace

std::unique_ptr<ColumnReader> ColumnReader::of(const Field& field, const TextCodes* codes, Input& input,
                                               uint64_t dataEnd, const BudgetPtr& budget) {
  if (field.kind != Field::Kind::leaf) return readerOfNested(field, input, dataEnd, budget);
  Leaf leaf = field.leaf;
  leaf.codes = codes;
  return std::make_unique<FlatReader>(leaf, input, dataEnd, budget);
}

void Decoded::copy(size_t width, const uint32_t* positions, uint32_t count, void* out, uint8_t* validOut) const {
  Indexes picked;
  const uint32_t* places = indexes ? indexes : positions;
  if (indexes && positions) {
    gather(sizeof(uint32_t), indexes, kVectorSize, positions, count, picked.data());
    places = picked.data();
  }
  if (places)
    gather(width, values, valueCount, places, count, out);
  else
    std::memcpy(out, values, count * width);

  if (!validOut) return;
  if (!valid)
    std::memset(validOut, 1, count);
  else if (positions)
    gather(1, valid, kVectorSize, positions, count, validOut);
  else
    std::memcpy(validOut, valid, count);
}

}  // namespace morsel::parquet
