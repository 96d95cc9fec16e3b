// The numbers in the switches are the field ids of parquet.thrift.

#include "formats/parquet/footer.h"

#include <algorithm>

#include "formats/parquet/thrift.h"

namespace morsel::parquet {
namespace {

void parseLogicalType(ThriftReader& in, SchemaElement& element) {
  enum : uint8_t { kDecimal = 5, kTime = 7, kTimestamp = 8, kInteger = 10 };
  in.fields([&](int kind) {
    element.logicalType = kind;
    in.fields([&](int id) {
      const bool isTemporal = kind == kTime || kind == kTimestamp;
      if (kind == kDecimal && id == 1) element.scale = in.integer();
      if (kind == kDecimal && id == 2) element.precision = in.integer();
      if (kind == kInteger && id == 1) element.bitWidth = in.integer();
      if ((kind == kInteger && id == 2) || (isTemporal && id == 1)) element.flag = in.boolean();
      if (isTemporal && id == 2) in.fields([&](int unit) { element.unit = unit; });
    });
  });
}

SchemaElement parseSchemaElement(ThriftReader& in) {
  SchemaElement element;
  in.fields([&](int id) {
    switch (id) {
      case 1:
        element.type = in.integer();
        break;
      case 2:
        element.typeLength = in.integer();
        break;
      case 3:
        element.repetition = in.integer();
        break;
      case 4:
        element.name = in.binary();
        break;
      case 5:
        element.children = in.integer();
        break;
      case 6:
        element.convertedType = in.integer();
        break;
      case 7:
        element.scale = in.integer();
        break;
      case 8:
        element.precision = in.integer();
        break;
      case 10:
        parseLogicalType(in, element);
        break;
      default:
        break;
    }
  });
  if (!element.name.data()) corrupt("a field of the schema has no name");
  return element;
}

void parseStatistics(ThriftReader& in, Statistics& statistics) {
  std::string_view legacyMin;
  std::string_view legacyMax;
  in.fields([&](int id) {
    switch (id) {
      case 1:
        legacyMax = in.binary();
        break;
      case 2:
        legacyMin = in.binary();
        break;
      case 3:
        statistics.nulls = in.integer();
        break;
      case 5:
        statistics.max = in.binary();
        break;
      case 6:
        statistics.min = in.binary();
        break;
      case 9:
        statistics.nans = in.integer();
        break;
      default:
        break;
    }
  });
  if (statistics.min.data() || statistics.max.data()) return;
  statistics.min = legacyMin;
  statistics.max = legacyMax;
  statistics.isLegacy = true;
}

template <class Enum>
bool isOneOf(int64_t number, std::initializer_list<Enum> choices) {
  return std::ranges::any_of(choices, [&](Enum choice) { return number == static_cast<int64_t>(choice); });
}

/// What some encodings of a chunk show of its data pages.
struct EncodingEvidence {
  void add(int64_t encoding) {
    if (isOneOf(encoding, {Encoding::plainDictionary, Encoding::rleDictionary}))
      hasDictionary = true;
    else if (!isOneOf(encoding, {Encoding::rle, Encoding::bitPacked}))
      hasOther = true;
  }
  bool isAllDictionary() const { return hasDictionary && !hasOther; }

  bool hasDictionary = false;
  bool hasOther = false;
};

void parsePageCount(ThriftReader& in, EncodingEvidence& evidence) {
  int64_t pageType = -1;
  int64_t encoding = -1;
  in.fields([&](int id) {
    if (id == 1) pageType = in.integer();
    if (id == 2) encoding = in.integer();
  });
  if (isOneOf(pageType, {PageType::data, PageType::dataV2})) evidence.add(encoding);
}

void parseColumnMetadata(ThriftReader& in, Chunk& chunk) {
  Region dataPages;
  Region dictionary;
  EncodingEvidence listed;
  EncodingEvidence counted;
  in.fields([&](int id) {
    switch (id) {
      case 2:
        in.elements([&] { listed.add(in.integer()); });
        break;
      case 4:
        chunk.compression = in.integer();
        break;
      case 5:
        chunk.values = in.integer();
        break;
      case 7:
        chunk.pages.size = in.integer();
        break;
      case 9:
        dataPages.offset = in.integer();
        break;
      case 11:
        dictionary.offset = in.integer();
        break;
      case 12:
        parseStatistics(in, chunk.statistics);
        break;
      case 13:
        in.elements([&] { parsePageCount(in, counted); });
        break;
      case 14:
        chunk.bloomFilter.offset = in.integer();
        break;
      case 15:
        chunk.bloomFilter.size = in.integer();
        break;
      default:
        break;
    }
  });
  const bool beginsWithDictionary =
      dictionary.exists() && (!dataPages.exists() || dictionary.offset < dataPages.offset);
  chunk.pages.offset = beginsWithDictionary ? dictionary.offset : dataPages.offset;
  chunk.dictionaryBytes = beginsWithDictionary && dataPages.exists() ? dataPages.offset - dictionary.offset : 1024;
  chunk.isAllDictionary = listed.isAllDictionary() || counted.isAllDictionary();
}

Chunk parseChunk(ThriftReader& in) {
  Chunk chunk;
  const char* start = in.bytes().position();
  in.fields([&](int id) {
    switch (id) {
      case 1:
        chunk.isInOtherFile = !in.binary().empty();
        break;
      case 3:
        parseColumnMetadata(in, chunk);
        break;
      case 4:
        chunk.offsetIndex.offset = in.integer();
        break;
      case 5:
        chunk.offsetIndex.size = in.integer();
        break;
      case 6:
        chunk.columnIndex.offset = in.integer();
        break;
      case 7:
        chunk.columnIndex.size = in.integer();
        break;
      case 8:
        chunk.isEncrypted = true;
        break;
      default:
        break;
    }
  });
  // The required fields take more than this, which keeps the memory in proportion to the footer.
  constexpr ptrdiff_t kFewestBytes = 16;
  if (in.bytes().position() - start < kFewestBytes) corrupt("a column chunk has no metadata");
  return chunk;
}

bool parseIsTypedOrder(ThriftReader& in) {
  enum : uint8_t { kTypeDefined = 1, kIeee754Total = 2 };
  bool isTyped = false;
  in.fields([&](int id) { isTyped = id == kTypeDefined || id == kIeee754Total; });
  return isTyped;
}

}  // namespace

Footer::Footer(std::string bytes, uint64_t offset, const std::string& path)
    : dataEnd(offset), bytes_(std::move(bytes)) {
  ThriftReader in(bytes_);
  try {
    parse(in);
  } catch (const Failure& failure) {
    const std::string at = std::to_string(offset + (in.bytes().position() - bytes_.data()));
    throw placed(failure, path, "footer, at byte " + at, {{"offset", at}});
  }
}

void Footer::parse(ThriftReader& in) {
  in.fields([&](int id) {
    switch (id) {
      case 2:
        in.elements([&] {
          if (schema.size() == kMostSchemaElements)
            fail(ErrorCode::limit, "the schema passes the limit of 2^20 fields");
          schema.push_back(parseSchemaElement(in));
        });
        break;
      case 4:
        in.elements([&] { parseRowGroup(in); });
        break;
      case 6:
        createdBy = in.binary();
        break;
      case 7:
        in.elements([&] { typedOrders_.push_back(parseIsTypedOrder(in)); });
        break;
      default:
        break;
    }
  });
  if (schema.empty()) corrupt("it has no schema");
  const size_t leaves = std::count_if(schema.begin() + 1, schema.end(), [](const SchemaElement& element) {
    return element.children <= 0 && element.type >= 0;
  });
  if (!groupRows.empty() && leaves != leafCount) corrupt("the row groups do not have the columns of the schema");
  leafCount = leaves;
}

void Footer::parseRowGroup(ThriftReader& in) {
  const size_t before = chunks_.size();
  int64_t count = -1;
  in.fields([&](int id) {
    if (id == 1) in.elements([&] { chunks_.push_back(parseChunk(in)); });
    if (id == 3) count = in.integer();
  });
  if (count < 0) corrupt("a row group has no count of its rows");
  if (static_cast<uint64_t>(count) > kMostRows - rows) fail(ErrorCode::limit, "it passes the limit of 2^42 rows");
  if (groupRows.empty()) leafCount = chunks_.size();
  if (chunks_.size() - before != leafCount) corrupt("the row groups differ in their number of columns");
  groupRows.push_back(count);
  rows += count;
}

}  // namespace morsel::parquet
