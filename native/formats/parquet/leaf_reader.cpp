#include "formats/parquet/leaf_reader.h"

#include <bit>

namespace morsel::parquet {
namespace {

/// The deprecated BIT_PACKED has its high bits first. This turns it into the usual order, where it lies.
void reorderBits(std::span<char> bytes, uint32_t width, uint32_t count) {
  for (char& byte : bytes) {
    uint8_t reversed = 0;
    for (int bit = 0; bit < 8; ++bit) reversed |= (byte >> bit & 1) << (7 - bit);
    byte = static_cast<char>(reversed);
  }
  const auto bitAt = [&](uint64_t bit) { return bytes[bit / 8] >> bit % 8 & 1; };
  for (uint64_t start = 0; start < uint64_t{count} * width; start += width) {
    for (uint64_t low = start, high = start + width - 1; low < high; ++low, --high) {
      if (bitAt(low) == bitAt(high)) continue;
      for (const uint64_t bit : {low, high}) bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    }
  }
}

}  // namespace

LeafReader::LeafReader(const Leaf& leaf, Input& input, uint64_t dataEnd, const BudgetPtr& budget)
    : leaf(leaf), values(this->leaf, budget), budget_(budget), pages_(input, dataEnd, budget) {}

void LeafReader::open(const ChunkPlan& plan) {
  plan_ = plan;
  pages_.open(*plan.chunk);
  if (!plan.pages.empty()) {
    const PageLocation& first = plan.pages.front();
    pages_.jumpTo(plan.chunk->pages.offset, first.offset);
  }
  values.dropDictionary();
  isAtStart_ = true;
  entriesSeen_ = 0;
  nextLocation_ = 0;
  left = 0;
  row = 0;
}

bool LeafReader::readDictionary() {
  const bool beginsWithData =
      !plan_.pages.empty() && std::cmp_equal(plan_.pages.front().offset, plan_.chunk->pages.offset);
  if (isAtStart_ && !beginsWithData) {
    if (!pages_.readHeader()) return false;
    const PageHeader header = pages_.header();
    if (header.type == PageType::dictionary) {
      if (header.encoding != static_cast<int64_t>(Encoding::plain) &&
          header.encoding != static_cast<int64_t>(Encoding::plainDictionary)) {
        corrupt("a dictionary is not in the plain encoding");
      }
      if (!pages_.readBody(dictionaryPage_)) return false;
      values.setDictionary({dictionaryPage_.as<char>(), header.size}, header.values);
    }
  }
  isAtStart_ = false;
  return true;
}

bool LeafReader::nextPage(uint64_t wanted) {
  if (!readDictionary()) return false;
  const std::span<const PageLocation> locations = plan_.pages;
  for (;;) {
    if (!locations.empty()) {
      while (nextLocation_ + 1 < locations.size() && locations[nextLocation_ + 1].firstRow <= wanted) ++nextLocation_;
      if (nextLocation_ == locations.size() || locations[nextLocation_].firstRow > wanted ||
          locations[nextLocation_].firstRow < row)
        corrupt("the offset index does not agree with the pages");
      row = locations[nextLocation_].firstRow;
      pages_.jumpTo(locations[nextLocation_].offset, locations[nextLocation_].readEnd);
    } else if (entriesSeen_ >= plan_.chunk->values) {
      corrupt("the column has fewer rows than its row group");
    }
    if (!pages_.readHeader()) return false;
    const PageHeader header = pages_.header();
    if (header.type == PageType::dictionary) corrupt("a dictionary comes after the first page");
    const uint32_t entries = header.holdsValues() ? header.values : 0;
    const bool isPassed = entries == 0 || (leaf.repetition == 0 && row + entries <= wanted);
    if (isPassed) {
      pages_.skipBody();
      row += entries;
    } else {
      if (std::exchange(isPageBorrowed_, false)) borrowedPages_.push_back(std::move(page_));
      if (!pages_.readBody(page_)) return false;
      beginPage(header);
    }
    entriesSeen_ += entries;
    ++nextLocation_;
    if (!isPassed) return true;
  }
}

void LeafReader::beginPage(const PageHeader& header) {
  ByteCursor bytes({page_.as<char>(), header.size});
  if (header.type == PageType::dataV2) {
    repetitions = HybridDecoder(bytes.take(header.repetitionBytes), std::bit_width(leaf.repetition));
    definitions = HybridDecoder(bytes.take(header.definitionBytes), std::bit_width(leaf.definition));
  } else {
    repetitions = takeLevels(bytes, header.repetitionEncoding, leaf.repetition, header.values);
    definitions = takeLevels(bytes, header.definitionEncoding, leaf.definition, header.values);
  }
  values.begin(header.encoding, bytes.rest());
  left = header.values;
  isPageBorrowed_ = leaf.borrows() && !values.isIndexed();
}

HybridDecoder LeafReader::takeLevels(ByteCursor& bytes, int64_t encoding, uint8_t greatest, uint32_t count) {
  const uint32_t width = std::bit_width(greatest);
  if (width == 0) return {};
  if (encoding == static_cast<int64_t>(Encoding::rle)) return {bytes.takeSized(), width};
  if (encoding != static_cast<int64_t>(Encoding::bitPacked)) corrupt("the levels of a page have an unknown encoding");
  const std::string_view packed = bytes.take((uint64_t{count} * width + 7) / 8);
  reorderBits({page_.as<char>() + (packed.data() - page_.as<char>()), packed.size()}, width, count);
  return HybridDecoder::ofPacked(packed, width);
}

void LeafReader::releaseTexts() {
  values.releaseTexts();
  borrowedPages_.clear();
  isPageBorrowed_ = left > 0 && leaf.borrows() && !values.isIndexed();
}

}  // namespace morsel::parquet
