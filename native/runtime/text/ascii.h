#pragma once

#include <cstdint>
#include <string_view>

namespace morsel {

inline bool isDigit(char byte) { return static_cast<uint8_t>(byte - '0') < 10; }
inline bool isLetter(char byte) { return static_cast<uint8_t>((byte | 0x20) - 'a') < 26; }
inline bool isSpace(char byte) { return byte == ' ' || static_cast<uint8_t>(byte - '\t') < 5; }

constexpr uint64_t eachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

/** The top bit of each byte that is over 9. A byte over 0x89 may also mark the next. */
inline uint64_t nonDigits(uint64_t digits) { return ((digits + eachByte(0x76)) | digits) & eachByte(0x80); }

/** The number that eight bytes from 0 to 9 spell, the lowest byte first. */
inline uint64_t combineDigits(uint64_t digits) {
  digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (uint64_t{10000} << 32 | 1) >> 32;
}

/** The value of a hexadecimal digit, or 16 for any other byte. */
inline unsigned hexValue(char byte) {
  if (isDigit(byte)) return byte - '0';
  const auto letter = static_cast<uint8_t>((byte | 0x20) - 'a');
  return letter < 6 ? letter + 10 : 16;
}

inline std::string_view trimSpace(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace morsel
