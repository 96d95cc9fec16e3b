#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/parquet/constants.h"
#include "runtime/state.h"

namespace morsel::parquet {

/// As the file has it, with -1 for what is absent. src/sources/parquet/schema.ts works out what it means.
struct SchemaElement {
  std::string_view name;
  int64_t type = -1;
  int64_t typeLength = -1;
  int64_t repetition = -1;
  int64_t children = -1;
  int64_t convertedType = -1;
  int64_t scale = -1;
  int64_t precision = -1;
  /// The field number in the union LogicalType. The rest are its details.
  int64_t logicalType = -1;
  int64_t unit = -1;
  int64_t bitWidth = -1;
  /// Whether an integer is signed, or a time adjusted to UTC.
  bool flag = false;
};

/// Of a chunk or a page. A count is -1 where it is unknown, and a bound has no `data()`.
struct Statistics {
  std::string_view min;
  std::string_view max;
  int64_t nulls = -1;
  int64_t nans = -1;
  /// The bounds were found by comparing signed values or bytes, whatever the type.
  bool isLegacy = false;
};

/// Bytes of the file that the footer points at. Nothing has checked that they lie within it.
struct Region {
  int64_t offset = -1;
  int64_t size = -1;

  bool exists() const { return offset > 0; }
};

struct Chunk {
  Region pages;
  Region offsetIndex;
  Region columnIndex;
  Region bloomFilter;
  Statistics statistics;
  int64_t values = -1;
  /// Of its dictionary page, or a guess where the footer does not tell that from the data pages.
  int64_t dictionaryBytes = 0;
  int64_t compression = -1;
  /// Whether the footer says that every data page refers to the dictionary.
  bool isAllDictionary = false;
  bool isEncrypted = false;
  bool isInOtherFile = false;
};

/// A file's metadata.
class Footer : public State {
 public:
  static constexpr uint64_t kMostRows = uint64_t{1} << 42;
  static constexpr size_t kMostSchemaElements = 1 << 20;

  /// Fails with INPUT or LIMIT. `offset` is where the bytes lie in the file.
  Footer(std::string bytes, uint64_t offset, const std::string& path);

  size_t groupCount() const { return groupRows.size(); }
  const Chunk& chunk(size_t group, size_t leaf) const { return chunks_[group * leafCount + leaf]; }
  bool hasOrders() const { return !typedOrders_.empty(); }
  /// Whether the leaf's bounds, other than legacy ones, follow the order of its type.
  bool hasTypedOrder(size_t leaf) const { return leaf < typedOrders_.size() && typedOrders_[leaf]; }

  /// No page or index reaches past this.
  const uint64_t dataEnd;
  std::vector<SchemaElement> schema;
  size_t leafCount = 0;
  std::vector<uint64_t> groupRows;
  uint64_t rows = 0;
  std::string_view createdBy;

 private:
  void parse(class ThriftReader& in);
  void parseRowGroup(ThriftReader& in);

  const std::string bytes_;
  std::vector<Chunk> chunks_;
  std::vector<bool> typedOrders_;
};

}  // namespace morsel::parquet
