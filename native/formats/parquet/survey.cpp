#include "formats/parquet/survey.h"

#include <algorithm>
#include <array>

#include "memory/allocator.h"
#include "runtime/hash.h"

namespace morsel::parquet {
namespace {

constexpr uint64_t kRowsCounted = 4 * kVectorSize;

uint64_t hashOf(Type type, const char* value) {
  const std::string_view bytes =
      type == Type::str ? reinterpret_cast<const Text*>(value)->view() : std::string_view(value, widthOf(type));
  return hashText(Text::of(bytes));
}

/// Keeps a reader from reading ahead into the data pages.
Chunk dictionaryOf(Chunk chunk) {
  chunk.pages.size = std::min(chunk.pages.size, chunk.dictionaryBytes);
  return chunk;
}

}  // namespace

DistinctCount countDistinct(const Footer& footer, const Field& field, size_t group, Input& input,
                            const BudgetPtr& budget) {
  const Chunk& chunk = footer.chunk(group, field.leaf.index);
  const uint64_t rows = footer.groupRows[group];
  if (chunk.isAllDictionary) {
    PageReader pages(input, footer.dataEnd, budget);
    pages.open(dictionaryOf(chunk));
    if (pages.readHeader() && pages.header().type == PageType::dictionary)
      return {pages.header().values, rows - std::clamp<int64_t>(chunk.statistics.nulls, 0, rows)};
  }
  const auto reader = ColumnReader::of(field, nullptr, input, footer.dataEnd, budget);
  reader->open([&](const Leaf&) { return ChunkPlan{&chunk}; });
  const size_t width = field.leaf.width();
  const Buffer values(budget, kVectorSize * width);
  std::array<uint8_t, kVectorSize + Buffer::kSlack> valid;
  BudgetVector<uint64_t> hashes(budget);
  for (uint64_t first = 0; first < std::min(rows, kRowsCounted); first += kVectorSize) {
    const uint32_t count = std::min<uint64_t>(rows - first, kVectorSize);
    Decoded decoded;
    reader->begin(first, count);
    if (!reader->load(decoded)) break;
    decoded.copy(width, nullptr, count, values.data(), valid.data());
    for (size_t row = 0; row < count; ++row) {
      if (valid[row]) hashes.push_back(hashOf(field.type(), values.as<char>() + row * width));
    }
  }
  std::ranges::sort(hashes);
  return {static_cast<uint64_t>(std::unique(hashes.begin(), hashes.end()) - hashes.begin()), hashes.size()};
}

bool gatherTexts(const Footer& footer, const Leaf& leaf, size_t firstGroup, size_t endGroup, Input& input,
                 TextCodes& codes, const BudgetPtr& budget) {
  LeafReader reader(leaf, input, footer.dataEnd, budget);
  for (size_t group = firstGroup; group < endGroup; ++group) {
    if (footer.groupRows[group] == 0) continue;
    const Chunk chunk = dictionaryOf(footer.chunk(group, leaf.index));
    reader.open({&chunk});
    if (!reader.readDictionary()) return false;
    if (!reader.values.hasDictionary()) continue;
    if (!codes.add(static_cast<const Text*>(reader.values.entries()), reader.values.entryCount())) return false;
  }
  return true;
}

}  // namespace morsel::parquet
