#pragma once

#include <span>

#include "runtime/call.h"
#include "spill/chunk_store.h"

namespace morsel {

/** Gathers one task's rows into a block, and stores that as chunks of one partition each. Rows keep their order. */
class SpillWriter {
 public:
  /** An array whose elements may be wider than the column's. Their low bytes are taken. */
  struct Input {
    const std::byte* values;
    size_t stride;
  };
  struct Options {
    size_t partitionCount;
    size_t blockBytes;
    /** Whether to cut even a few rows into several chunks. */
    bool tinyChunks;
    size_t task;
  };

  SpillWriter(const SpillFormat& format, SpillStore& store, TaskContext& task, const Options& options);

  /** Adds the rows at `positions`. `partitions` goes by position, like the inputs. */
  void append(std::span<const Input> inputs, std::span<const int32_t> positions, const uint8_t* partitions);
  void flush();
  /** What has been stored so far. */
  SpillChunks& chunks() { return chunks_; }

 private:
  size_t longTextBytes(std::span<const Input> inputs, std::span<const int32_t> positions) const;
  /** Lists the block's rows by partition in `order_`, and gives where each partition ends. */
  std::vector<uint32_t> sortByPartition();
  std::byte* writeChunk(std::span<const int32_t> rows, std::byte* start) const;

  const SpillFormat& format_;
  SpillStore& store_;
  TaskContext& task_;
  Options options_;
  size_t capacity_;
  size_t rows_ = 0;
  size_t textBytes_ = 0;
  std::vector<Buffer> columns_;
  Buffer partitions_;
  Buffer order_;
  Buffer block_;
  Arena text_;
  SpillChunks chunks_;
};

}  // namespace morsel
