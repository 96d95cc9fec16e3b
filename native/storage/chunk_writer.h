#pragma once

#include "storage/segment.h"
#include "storage/text_coder.h"

namespace morsel::storage {

/// Builds the chunks of one column, one after another. Values are encoded as they come, while they are in the CPU's
/// cache, and what is already written is converted in the rare case that a vector needs a wider format.
class ChunkWriter {
 public:
  /// Without a coder, only text that comes as codes is stored as codes.
  ChunkWriter(BudgetPtr budget, Type type, TextCoder* coder) : budget_(std::move(budget)), type_(type), coder_(coder) {}

  /// Takes up to a vector of the column's type. `validity` may be null.
  void append(const void* values, const uint8_t* validity, uint32_t count);
  void append(const Chunk& chunk, uint32_t rows);
  size_t bytes() const { return size_t{rows_} * widthOf(open_.format.storage) + heapBytes_; }
  /// Gives the rows since the last call, in buffers of their exact size.
  Chunk finish();

 private:
  uint32_t appendValidity(const uint8_t* validity, uint32_t count);
  void appendValues(const void* values, const uint8_t* validity, uint32_t count);
  void appendNulls(uint32_t count);
  void appendIntegers(const void* values, uint32_t count);
  bool appendScaled(const double* values, uint32_t count);
  bool appendCoded(const Text* texts, uint32_t count);
  void appendCodes(const std::shared_ptr<Dictionary>& dictionary, Type type, const void* codes, const Bounds& bounds,
                   uint32_t count);
  void appendTexts(const Text* texts, const uint8_t* validity, uint32_t count);
  void storeTexts(const Text* texts, const uint8_t* validity, uint32_t count, Text* target);

  bool isOpenTo(Encoding encoding) const;
  Bounds including(const Bounds& bounds) const;
  /// Converts the rows so far where the format is new, and gives the place for `count` more.
  std::byte* extend(const Format& format, uint32_t count);
  void reserve(Buffer& buffer, size_t bytes) const;
  Buffer cut(Buffer& buffer, size_t bytes) const;

  BudgetPtr budget_;
  Type type_;
  TextCoder* coder_;
  Dictionary::Snapshot knownEntries_;
  /// Its buffers are larger than they need be, and serve chunk after chunk. Long texts hold offsets into its heap.
  Chunk open_;
  uint32_t rows_ = 0;
  size_t heapBytes_ = 0;
};

}  // namespace morsel::storage
