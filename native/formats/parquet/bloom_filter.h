#pragma once

#include "formats/parquet/statistics.h"

namespace morsel::parquet {

/// A split-block Bloom filter, of which only the blocks that are asked about need be read.
struct BloomFilter {
  static constexpr size_t kBlockBytes = 32;

  /// Gives nothing for a kind of filter that is not known.
  static std::optional<BloomFilter> ofHeader(std::string_view bytes);
  /// Gives nothing for a value that may be stored in several ways.
  static std::optional<uint64_t> hashOf(const Leaf& leaf, const Scalar& value);
  static bool mayHold(std::string_view block, uint64_t hash);

  /// From the start of the header.
  uint64_t offsetOfBlock(uint64_t hash) const { return headerBytes + ((hash >> 32) * blocks >> 32) * kBlockBytes; }

  uint64_t headerBytes;
  uint64_t blocks;
};

}  // namespace morsel::parquet
