#pragma once

#include <vector>

#include "arrow/c_data.h"
#include "memory/buffer.h"
#include "runtime/text.h"

namespace morsel {

/** Bytes that grow at the end, and cost nothing until they do. */
class GrowingBuffer {
 public:
  size_t size() const { return size_; }
  std::byte* data() const { return buffer_.data(); }

  /** Gives the start of the new bytes, which hold anything. */
  std::byte* extend(const BudgetPtr& budget, size_t bytes) {
    if (size_ + bytes > buffer_.size() || !data()) grow(budget, size_ + bytes);
    return data() + std::exchange(size_, size_ + bytes);
  }
  /** Leaves this empty. */
  ArrowBuffer finish();

 private:
  void grow(const BudgetPtr& budget, size_t bytes);

  Buffer buffer_;
  size_t size_ = 0;
};

/** Writes machine values as an Arrow array. What lies under a NULL is written as zeros, or as empty. */
class ArrayBuilder {
 public:
  /** The field and the budget must outlive the builder. */
  ArrayBuilder(const ArrowField& field, const BudgetPtr& budget);

  /** `values` may lie at any alignment. `valid` has a byte for each of them, or is null if none is NULL. */
  void append(const void* values, const uint8_t* valid, uint32_t count);
  size_t bytes() const;
  /** Leaves the builder ready for another array. */
  Owned<ArrowArray> finish();

 private:
  enum class Layout : uint8_t { null, bits, fixed, bytes, uuidText, list, structure };

  static Layout layoutOf(const ArrowField& field);
  void appendBits(GrowingBuffer& bitmap, size_t position, const uint8_t* bytes, size_t count);
  void appendValidity(const uint8_t* valid, uint32_t count);
  void appendFixed(const std::byte* values, const uint8_t* valid, uint32_t count);
  void appendBytes(const Text* values, const uint8_t* valid, uint32_t count);
  void appendUuid(uint128 value, bool valid);
  void appendList(std::string_view packed);
  void appendStruct(std::string_view packed);
  /** One element of a packed sequence. */
  void appendElement(std::string_view bytes, bool valid);
  /** Room for the offsets at which `count` more values end. */
  int32_t* extendOffsets(uint32_t count);

  Type type_;
  const BudgetPtr& budget_;
  Layout layout_;
  size_t width_;
  size_t length_ = 0;
  size_t nullCount_ = 0;
  /** Empty until there is a NULL. */
  GrowingBuffer validity_;
  GrowingBuffer offsets_;
  GrowingBuffer values_;
  std::vector<ArrayBuilder> children_;
};

}  // namespace morsel
