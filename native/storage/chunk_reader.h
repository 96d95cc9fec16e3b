#pragma once

#include "storage/segment.h"

namespace morsel::storage {

/// Brings the values of chunks into another format: wider, at a larger scale or decoded. The chunks that one reader
/// sees must outlive it.
class ChunkReader {
 public:
  /// An absent chunk reads as `filler`.
  explicit ChunkReader(Format format, int128 filler = 0) : format_(format), filler_(filler) {}

  const Format& format() const { return format_; }
  /// Writes the rows to `target`.
  void copy(const Chunk& chunk, size_t first, size_t count, void* target);

 private:
  const Text* entriesFor(const Chunk& chunk);

  Format format_;
  int128 filler_;
  const Dictionary* dictionary_ = nullptr;
  Dictionary::Snapshot known_;
};

}  // namespace morsel::storage
