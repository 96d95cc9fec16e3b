#pragma once

#include <algorithm>
#include <string_view>

#include "runtime/types.h"

namespace morsel {

/**
 * A value of type `str`: any bytes, as a 16-byte view. Up to 12 bytes lie inline and are padded with zeros, so short
 * values are equal exactly when both words are. Longer ones keep their first 4 bytes inline and point at the whole.
 * All zeros is the empty value. Every row of a `str` vector holds a readable view, also under NULL or a false guard.
 */
struct Text {
  static constexpr uint32_t kInlineCapacity = 12;

  uint64_t head;  // the length, then the first 4 bytes
  uint64_t tail;  // the next 8 bytes, or the address

  /** A long value borrows `bytes`. */
  static Text of(const char* bytes, size_t length) {
    Text text{static_cast<uint32_t>(length), 0};
    if (length > kInlineCapacity) {
      text.head |= uint64_t{loadUnaligned<uint32_t>(bytes)} << 32;
      text.tail = reinterpret_cast<uint64_t>(bytes);
    } else if (length >= 4) {
      // Loads that overlap cost much less than a copy of varying length.
      text.head |= uint64_t{loadUnaligned<uint32_t>(bytes)} << 32;
      text.tail = length >= 8 ? loadUnaligned<uint64_t>(bytes + length - 8) >> (12 - length) * 8
                              : uint64_t{loadUnaligned<uint32_t>(bytes + length - 4)} >> (8 - length) * 8;
    } else if (length > 0) {
      const auto placed = [&](size_t index) {
        return uint64_t{static_cast<uint8_t>(bytes[index])} << (32 + index * 8);
      };
      text.head |= placed(0) | placed(length / 2) | placed(length - 1);
    }
    return text;
  }
  static Text of(std::string_view bytes) { return of(bytes.data(), bytes.size()); }

  /** Like `of`, without a branch, where 12 bytes can be read from `bytes` whatever the length. */
  static Text ofPadded(const char* bytes, uint32_t length) {
    const uint32_t headBits = std::min(length, 4U) * 8;
    const uint32_t tailHalfBits = std::min(length, kInlineCapacity) * 4 - headBits / 2;
    const uint64_t prefix = loadUnaligned<uint32_t>(bytes) & ~(~uint64_t{0} << headBits);
    const uint64_t rest = loadUnaligned<uint64_t>(bytes + 4) & ~(~uint64_t{0} << tailHalfBits << tailHalfBits);
    const uint64_t isLong = -uint64_t{length > kInlineCapacity};
    return {length | prefix << 32, (reinterpret_cast<uint64_t>(bytes) & isLong) | (rest & ~isLong)};
  }

  uint32_t size() const { return static_cast<uint32_t>(head); }
  bool isInline() const { return size() <= kInlineCapacity; }
  /** Points into this object for a short value: do not call it on a temporary or keep it past a copy. */
  const char* data() const {
    return isInline() ? reinterpret_cast<const char*>(this) + 4 : reinterpret_cast<const char*>(tail);
  }
  std::string_view view() const { return {data(), size()}; }

  friend bool operator==(const Text& left, const Text& right) {
    if (left.head != right.head) return false;
    return left.tail == right.tail || (!left.isInline() && std::memcmp(left.data(), right.data(), left.size()) == 0);
  }

  /** Negative, zero or positive, by unsigned bytes. */
  friend int compare(const Text& left, const Text& right) {
    const uint32_t leftPrefix = __builtin_bswap32(left.head >> 32);
    const uint32_t rightPrefix = __builtin_bswap32(right.head >> 32);
    if (leftPrefix != rightPrefix) return leftPrefix < rightPrefix ? -1 : 1;
    return left.view().compare(right.view());
  }
};
static_assert(sizeof(Text) == 16);

}  // namespace morsel
