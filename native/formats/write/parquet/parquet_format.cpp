// A Parquet file: its row groups, then their column indexes, their offset indexes and the footer.
#include <algorithm>

#include "formats/write/parquet/column_chunk.h"
#include "formats/write/parquet/thrift.h"
#include "memory/allocator.h"
#include "runtime/failure.h"

namespace morsel::write {
namespace {

using parquet::Encoding;
using parquet::PageType;
using Page = ColumnChunk::Page;

constexpr int kUnordered = 0;

void addStatistics(ThriftWriter& thrift, const Statistics& statistics) {
  const auto& [nullCount, nanCount, min, max] = statistics;
  thrift.i64(3, nullCount);
  if (min && max) {
    thrift.binary(5, max->bytes);
    thrift.binary(6, min->bytes);
    thrift.boolean(7, max->isExact);
    thrift.boolean(8, min->isExact);
  }
  if (nanCount) thrift.i64(9, *nanCount);
}

void addColumnMetadata(ThriftWriter& thrift, const Leaf& leaf, const ColumnChunk& chunk, size_t offset, int64_t codec) {
  const bool hasDictionary = chunk.hasDictionary();
  const auto addPageCount = [&](PageType type, Encoding encoding, size_t count) {
    thrift.structure([&] {
      thrift.i32(1, type);
      thrift.i32(2, encoding);
      thrift.i32(3, count);
    });
  };
  thrift.i32(1, leaf.physicalType);
  thrift.list(2, ThriftType::i32, 2 + hasDictionary);
  thrift.integer(static_cast<int>(Encoding::plain));
  thrift.integer(static_cast<int>(Encoding::rle));
  if (hasDictionary) thrift.integer(static_cast<int>(Encoding::rleDictionary));
  thrift.list(3, ThriftType::binary, leaf.path.size());
  for (const std::string& name : leaf.path) thrift.binary(name);
  thrift.i32(4, codec);
  thrift.i64(5, chunk.levelCount);
  thrift.i64(6, chunk.plainSize);
  thrift.i64(7, sizeOf(chunk.chunks));
  thrift.i64(9, offset + chunk.pages[0].offset);
  if (hasDictionary) thrift.i64(11, offset);
  thrift.structure(12, [&] { addStatistics(thrift, chunk.statistics); });
  thrift.list(13, ThriftType::structure, 1 + hasDictionary);
  if (hasDictionary) addPageCount(PageType::dictionary, Encoding::plain, 1);
  addPageCount(PageType::data, hasDictionary ? Encoding::rleDictionary : Encoding::plain, chunk.pages.size());
}

/** There is none unless every page with values has both bounds. */
void addColumnIndex(ByteBuffer& bytes, const std::vector<Page>& pages) {
  const auto lacksBounds = [](const Page& page) { return page.hasValues && !page.statistics.max; };
  if (std::ranges::any_of(pages, lacksBounds)) return;
  ThriftWriter thrift(bytes);
  thrift.structure([&] {
    thrift.list(1, ThriftType::booleanTrue, pages.size());
    for (const Page& page : pages) thrift.boolean(!page.hasValues);
    thrift.list(2, ThriftType::binary, pages.size());
    for (const Page& page : pages) thrift.binary(page.statistics.min.value_or(Bound{}).bytes);
    thrift.list(3, ThriftType::binary, pages.size());
    for (const Page& page : pages) thrift.binary(page.statistics.max.value_or(Bound{}).bytes);
    thrift.i32(4, kUnordered);
    thrift.list(5, ThriftType::i64, pages.size());
    for (const Page& page : pages) thrift.integer(static_cast<int64_t>(page.statistics.nullCount));
    if (!pages[0].statistics.nanCount) return;
    thrift.list(8, ThriftType::i64, pages.size());
    for (const Page& page : pages) thrift.integer(static_cast<int64_t>(*page.statistics.nanCount));
  });
}

void addOffsetIndex(ByteBuffer& bytes, const std::vector<Page>& pages, size_t offset) {
  ThriftWriter thrift(bytes);
  thrift.structure([&] {
    thrift.list(1, ThriftType::structure, pages.size());
    for (const Page& page : pages) {
      thrift.structure([&] {
        thrift.i64(1, offset + page.offset);
        thrift.i32(2, page.size);
        thrift.i64(3, page.firstRow);
      });
    }
  });
}

class ParquetFormat : public Format {
 public:
  ParquetFormat(const Spec& spec, const BudgetPtr& budget) : spec_(spec), options_{Compressor(spec), {}, budget} {
    if (!spec["dictionaryLimit"].isNull()) options_.dictionaryLimit = spec["dictionaryLimit"].size();
    for (const Spec& leaf : spec["leaves"].items()) leaves_.emplace_back(leaf);
  }

  size_t partCount() const override { return leaves_.size(); }
  std::unique_ptr<Part> encode(const Group& group, size_t leaf) const override {
    return encodeChunk(leaves_[leaf], group, options_);
  }
  std::unique_ptr<FileLayout> newFile() const override;

 private:
  friend class ParquetLayout;

  Spec spec_;
  ChunkOptions options_;
  std::vector<Leaf> leaves_;
};

/** Keeps the metadata of each chunk in its final form, which is the smallest. */
class ParquetLayout : public FileLayout {
 public:
  ParquetLayout(const ParquetFormat& format, const BudgetPtr& budget)
      : format_(format),
        metadata_(budget),
        columnIndexes_(budget),
        offsetIndexes_(budget),
        ends_(1, Ends{}, budget),
        rowGroups_(budget) {}

  void begin(Chunks& output) override { output.push_back({parquet::kMagic, nullptr}); }

  void append(Parts parts, size_t rowCount, Chunks& output) override {
    RowGroup group{.offset = size_, .rowCount = rowCount};
    ThriftWriter thrift(metadata_);
    const int64_t codec = format_.spec_["compression"].integer();
    for (size_t leaf = 0; leaf < parts.size(); ++leaf) {
      const auto& chunk = static_cast<const ColumnChunk&>(*parts[leaf]);
      thrift.structure([&] { addColumnMetadata(thrift, format_.leaves_[leaf], chunk, size_, codec); });
      addColumnIndex(columnIndexes_, chunk.pages);
      addOffsetIndex(offsetIndexes_, chunk.pages, size_);
      ends_.push_back({metadata_.size(), columnIndexes_.size(), offsetIndexes_.size()});
      output.push_back(chunk.chunks[0]);
      size_ += sizeOf(chunk.chunks);
      group.plainSize += chunk.plainSize;
    }
    group.size = size_ - group.offset;
    rowGroups_.push_back(group);
  }

  void end(Chunks& output) override {
    ByteBuffer footer(format_.options_.budget);
    ThriftWriter thrift(footer);
    thrift.structure([&] { addFileMetadata(thrift, footer); });
    if (footer.size() > INT32_MAX) {
      fail(ErrorCode::limit, "The footer is over Parquet's limit of 2 GB. Raise ROW_GROUP_SIZE.");
    }
    footer.put(static_cast<uint32_t>(footer.size()));
    footer.append(parquet::kMagic);
    for (ByteBuffer* bytes : {&columnIndexes_, &offsetIndexes_, &footer}) output.push_back(chunkOf(std::move(*bytes)));
  }

 private:
  /** Where a chunk's share of each buffer ends. */
  struct Ends {
    size_t metadata;
    size_t columnIndex;
    size_t offsetIndex;
  };
  struct RowGroup {
    size_t offset;
    size_t rowCount;
    size_t size;
    size_t plainSize;
  };

  void addFileMetadata(ThriftWriter& thrift, ByteBuffer& footer) const {
    const auto addDescribed = [&](int field, const std::vector<Spec>& structs) {
      if (!structs.empty()) thrift.list(field, ThriftType::structure, structs.size());
      for (const Spec& fields : structs) thrift.described(fields);
    };
    const size_t leafCount = format_.leaves_.size();
    size_t rowCount = 0;
    for (const RowGroup& group : rowGroups_) rowCount += group.rowCount;
    thrift.i32(1, 1);
    addDescribed(2, format_.spec_["schema"].items());
    thrift.i64(3, rowCount);
    thrift.list(4, ThriftType::structure, rowGroups_.size());
    size_t chunk = 0;
    for (const RowGroup& group : rowGroups_) {
      thrift.structure([&] {
        thrift.list(1, ThriftType::structure, leafCount);
        for (size_t leaf = 0; leaf < leafCount; ++leaf) thrift.structure([&] { addChunk(thrift, footer, chunk++); });
        thrift.i64(2, group.plainSize);
        thrift.i64(3, group.rowCount);
        thrift.i64(5, group.offset);
        thrift.i64(6, group.size);
      });
    }
    addDescribed(5, format_.spec_["metadata"].items());
    thrift.binary(6, format_.spec_["createdBy"].text());
    // Every column has the order that its type defines.
    thrift.list(7, ThriftType::structure, leafCount);
    for (size_t leaf = 0; leaf < leafCount; ++leaf) thrift.structure([&] { thrift.structure(1, [] {}); });
  }

  void addChunk(ThriftWriter& thrift, ByteBuffer& footer, size_t chunk) const {
    const Ends& begin = ends_[chunk];
    const Ends& end = ends_[chunk + 1];
    thrift.i64(2, 0);
    // The metadata comes without its last byte, which ends the struct.
    thrift.structure(
        3, [&] { footer.append(metadata_.view().substr(begin.metadata, end.metadata - begin.metadata - 1)); });
    thrift.i64(4, size_ + columnIndexes_.size() + begin.offsetIndex);
    thrift.i32(5, end.offsetIndex - begin.offsetIndex);
    if (end.columnIndex == begin.columnIndex) return;
    thrift.i64(6, size_ + begin.columnIndex);
    thrift.i32(7, end.columnIndex - begin.columnIndex);
  }

  const ParquetFormat& format_;
  size_t size_ = parquet::kMagic.size();
  ByteBuffer metadata_;
  ByteBuffer columnIndexes_;
  ByteBuffer offsetIndexes_;
  BudgetVector<Ends> ends_;
  BudgetVector<RowGroup> rowGroups_;
};

std::unique_ptr<FileLayout> ParquetFormat::newFile() const {
  return std::make_unique<ParquetLayout>(*this, options_.budget);
}

}  // namespace

std::unique_ptr<Format> parquetFormat(const Spec& spec, const BudgetPtr& budget) {
  return std::make_unique<ParquetFormat>(spec, budget);
}

}  // namespace morsel::write
