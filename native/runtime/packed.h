#pragma once

#include <string_view>

#include "runtime/text.h"

namespace morsel {

/**
 * A sequence of nullable elements in one run of bytes, with no pointers and no alignment, so that lists, structs and
 * maps pass through tables, joins and sorts as `str` values:
 *
 *     u32 count | count validity bytes | count elements of a fixed width
 *     u32 count | count validity bytes | count u32 end offsets | the elements' bytes
 *
 * A list of a fixed-width machine type has the first form, and any other list the second. A struct has the second, with
 * each field's machine bytes as one element. A map is a list of two-field structs. A NULL element is zeros, or empty.
 * The empty sequence is no bytes at all, so that the empty `str` is always safe to read.
 */
class Packed {
 public:
  explicit Packed(std::string_view bytes)
      : bytes_(bytes.data()), count_(bytes.empty() ? 0 : loadUnaligned<uint32_t>(bytes.data())) {}

  uint32_t count() const { return count_; }
  bool valid(uint32_t index) const { return bytes_[4 + index] != 0; }
  const char* validity() const { return bytes_ + 4; }
  const char* fixedElements() const { return bytes_ + 4 + count_; }

  /** The machine bytes of an element. Pass `Type::str` for the field of a struct. */
  std::string_view element(uint32_t index, Type type) const {
    if (type != Type::str) return {fixedElements() + size_t{index} * widthOf(type), widthOf(type)};
    const uint32_t begin = index == 0 ? 0 : endOffset(index - 1);
    return {fixedElements() + size_t{count_} * 4 + begin, endOffset(index) - begin};
  }

 private:
  uint32_t endOffset(uint32_t index) const { return loadUnaligned<uint32_t>(fixedElements() + size_t{index} * 4); }

  const char* bytes_;
  uint32_t count_;
};

/** `memcpy`, without a call for the widths of most numbers. */
inline void copyBytes(char* target, std::string_view bytes) {
  if (bytes.size() == 8)
    std::memcpy(target, bytes.data(), 8);
  else if (bytes.size() == 4)
    std::memcpy(target, bytes.data(), 4);
  else if (!bytes.empty())
    std::memcpy(target, bytes.data(), bytes.size());
}

/** Writes a packed sequence whose size is known beforehand. */
class PackedWriter {
 public:
  /** `textBytes` is the total size of the elements, where they are of type `str`. */
  static size_t sizeFor(size_t count, Type type, size_t textBytes = 0) {
    if (count == 0) return 0;
    return 4 + count + (type == Type::str ? count * 4 + textBytes : count * widthOf(type));
  }

  PackedWriter(char* target, uint32_t count, Type type) : start_(target), count_(count), type_(type) {
    if (count > 0) storeUnaligned(target, count);
  }

  void append(std::string_view element) {
    copyBytes(elements() + used_, element);
    close(element.size(), true);
  }
  void appendNull() {
    const size_t width = type_ == Type::str ? 0 : widthOf(type_);
    std::memset(elements() + used_, 0, width);
    close(width, false);
  }
  Text finish() const { return count_ == 0 ? Text{} : Text::of(start_, elements() + used_ - start_); }

 private:
  char* elements() const { return start_ + 4 + size_t{count_} * (type_ == Type::str ? 5 : 1); }
  void close(size_t bytes, bool valid) {
    used_ += bytes;
    start_[4 + index_] = static_cast<char>(valid);
    if (type_ == Type::str) storeUnaligned(start_ + 4 + count_ + size_t{index_} * 4, static_cast<uint32_t>(used_));
    ++index_;
  }

  char* start_;
  uint32_t count_;
  Type type_;
  uint32_t index_ = 0;
  size_t used_ = 0;
};

}  // namespace morsel
