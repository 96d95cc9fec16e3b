#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace morsel {

/// Ways to compress one block whose plain size is stored beside it.
enum class BlockCodec : uint8_t {
  none,
  snappy,
  /// One or more members.
  gzip,
  brotli,
  /// One or more frames.
  zstd,
  lz4Raw,
  /// Raw blocks, each after its plain and compressed sizes as big-endian 32-bit integers.
  lz4Hadoop,
  lz4Frame,
};

/// Whether `source` is valid and holds exactly the bytes that fill `target`. Safe on any input, and thread-safe.
[[nodiscard]] bool decompressBlock(BlockCodec codec, std::span<const char> source, std::span<char> target);

/// The room that `compressBlock` needs for so many plain bytes.
size_t compressedBound(BlockCodec codec, size_t size);

/// Gives the bytes written to `target`, which has `compressedBound` bytes. Level 0 is the codec's default. Thread-safe.
size_t compressBlock(BlockCodec codec, std::span<const char> source, std::span<char> target, int level = 0);

/// The CRC-32 of gzip and Parquet.
uint32_t checksumOf(std::span<const char> bytes);

}  // namespace morsel
