// The enumerations of parquet.thrift, and the type tags of Thrift's compact protocol.
#pragma once

#include <cstdint>
#include <string_view>

namespace morsel::parquet {

constexpr std::string_view kMagic = "PAR1";

enum class PhysicalType : uint8_t { boolean, int32, int64, int96, float32, float64, byteArray, fixedByteArray };

enum class Repetition : uint8_t { required, optional, repeated };

enum class Encoding : uint8_t {
  plain = 0,
  plainDictionary = 2,
  rle = 3,
  bitPacked = 4,
  deltaBinaryPacked = 5,
  deltaLengthByteArray = 6,
  deltaByteArray = 7,
  rleDictionary = 8,
  byteStreamSplit = 9,
};

enum class Compression : uint8_t { none, snappy, gzip, lzo, brotli, lz4, zstd, lz4Raw };

enum class PageType : uint8_t { data, index, dictionary, dataV2 };

enum class ThriftType : uint8_t {
  stop,
  booleanTrue,
  booleanFalse,
  i8,
  i16,
  i32,
  i64,
  float64,
  binary,
  list,
  set,
  map,
  structure,
  uuid,
};

}  // namespace morsel::parquet
