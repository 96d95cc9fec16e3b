#pragma once

#include <bit>
#include <string_view>

#include <utf8proc.h>

#include "runtime/text.h"

// Offsets count bytes. Bytes that are not UTF-8 give odd answers, but never a read outside the text.
namespace morsel {

constexpr uint64_t kEveryByte = 0x0101010101010101;
constexpr uint64_t kHighBits = kEveryByte * 0x80;

inline bool isContinuation(char byte) { return (byte & 0xC0) == 0x80; }

inline bool isAscii(const Text& text) {
  if (text.isInline()) return ((text.head >> 32 | text.tail) & kHighBits) == 0;
  const char* const last = text.data() + text.size() - 8;
  auto seen = loadUnaligned<uint64_t>(last);
  for (const char* word = text.data(); word < last; word += 8) seen |= loadUnaligned<uint64_t>(word);
  return (seen & kHighBits) == 0;
}

inline bool isAscii(std::string_view text) { return isAscii(Text::of(text)); }

inline size_t continuationsIn(uint64_t word) { return std::popcount(word & ~(word << 1) & kHighBits); }

inline size_t countCharacters(std::string_view text) {
  size_t count = text.size();
  if (text.size() < 8) {
    for (const char byte : text) count -= isContinuation(byte);
    return count;
  }
  size_t offset = 0;
  for (; offset + 8 < text.size(); offset += 8) count -= continuationsIn(loadUnaligned<uint64_t>(&text[offset]));
  return count - continuationsIn(loadUnaligned<uint64_t>(&text[text.size() - 8]) >> (offset + 8 - text.size()) * 8);
}

inline size_t countCharacters(const Text& text) {
  if (!text.isInline()) return countCharacters(text.view());
  return text.size() - continuationsIn(text.head >> 32) - continuationsIn(text.tail);
}

/** The end of the character at `offset`, which is inside the text. */
inline size_t nextCharacter(std::string_view text, size_t offset) {
  do ++offset;
  while (offset < text.size() && isContinuation(text[offset]));
  return offset;
}

/** The start of the character that ends at `offset`, which is above zero. */
inline size_t previousCharacter(std::string_view text, size_t offset) {
  do --offset;
  while (offset > 0 && isContinuation(text[offset]));
  return offset;
}

/** The offset `count` characters on, or the end of the text. */
inline size_t skipCharacters(std::string_view text, size_t offset, uint64_t count) {
  if (count >= text.size() - offset) return text.size();
  for (; count > 8 && offset + 8 <= text.size(); offset += 8)
    count -= 8 - continuationsIn(loadUnaligned<uint64_t>(&text[offset]));
  if (offset + 8 <= text.size() && (loadUnaligned<uint64_t>(&text[offset]) & kHighBits) == 0) return offset + count;
  for (; offset < text.size(); ++offset) {
    if (!isContinuation(text[offset]) && count-- == 0) break;
  }
  return offset;
}

/** Reads the character at `offset`, which is inside the text, and moves past it. A bad byte reads as U+FFFD. */
inline int32_t takeCodePoint(std::string_view text, size_t& offset) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data() + offset);
  if (*bytes < 0x80) return ++offset, *bytes;
  int32_t codePoint = 0;
  const auto width = utf8proc_iterate(bytes, std::ssize(text.substr(offset)), &codePoint);
  offset += width > 0 ? width : 1;
  return width > 0 ? codePoint : 0xFFFD;
}

inline bool isUtf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    if (takeCodePoint(text, offset) >= 0x80 && offset == start + 1) return false;
  }
  return true;
}

/** Writes up to 4 bytes, and gives their end. */
inline char* putCodePoint(char* target, int32_t codePoint) {
  return target + utf8proc_encode_char(codePoint, reinterpret_cast<uint8_t*>(target));
}

}  // namespace morsel
