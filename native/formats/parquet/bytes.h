#pragma once

#include <cstdint>
#include <string_view>

#include "formats/parquet/fault.h"
#include "runtime/types.h"

namespace morsel::parquet {

/// Takes bytes from the front of a range, and fails with INPUT at its end.
class ByteCursor {
 public:
  ByteCursor() = default;
  explicit ByteCursor(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  const char* position() const { return next_; }
  size_t left() const { return end_ - next_; }
  std::string_view rest() const { return {next_, left()}; }
  /// Whether it has failed for want of bytes.
  bool ranOut() const { return ranOut_; }

  std::string_view take(uint64_t count) {
    if (count > left()) [[unlikely]] {
      ranOut_ = true;
      corrupt("the data ends too soon");
    }
    next_ += count;
    return {next_ - count, count};
  }
  uint8_t byte() { return take(1)[0]; }
  /// Bytes that follow their 32-bit length.
  std::string_view takeSized() { return take(loadUnaligned<uint32_t>(take(4).data())); }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7FU} << shift;
      if (part < 0x80) return value;
    }
    corrupt("an integer has too many bytes");
  }
  int64_t zigzag() {
    const uint64_t value = varint();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  }

 private:
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool ranOut_ = false;
};

}  // namespace morsel::parquet
