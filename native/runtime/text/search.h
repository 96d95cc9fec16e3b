#pragma once

#include <bit>
#include <string_view>

#include <hwy/highway.h>

#include "runtime/text.h"

namespace morsel {

constexpr size_t kNotFound = std::string_view::npos;

/** `memcmp` for equality, without a call for the short lengths that patterns have. */
[[gnu::always_inline]] inline bool sameBytes(const char* left, const char* right, size_t length) {
  const auto sameEnds = [&]<class Word>(Word) {
    const size_t last = length - sizeof(Word);
    return ((loadUnaligned<Word>(left) ^ loadUnaligned<Word>(right)) |
            (loadUnaligned<Word>(left + last) ^ loadUnaligned<Word>(right + last))) == 0;
  };
  if (length > 16) return std::memcmp(left, right, length) == 0;
  if (length >= 8) return sameEnds(uint64_t{});
  if (length >= 4) return sameEnds(uint32_t{});
  return length >= 2 ? sameEnds(uint16_t{}) : length == 0 || *left == *right;
}

/** Most texts are refused by the bytes in their view, without following its pointer. */
inline bool startsWith(const Text& text, const Text& prefix) {
  const uint64_t inlineBits = ~(~uint64_t{0} << std::min(prefix.size(), 4U) * 8);
  const bool possible = (((text.head ^ prefix.head) >> 32 & inlineBits) == 0) & (text.size() >= prefix.size());
  return prefix.size() <= 4 ? possible : possible && sameBytes(text.data(), prefix.data(), prefix.size());
}

inline bool endsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         sameBytes(text.data() + text.size() - suffix.size(), suffix.data(), suffix.size());
}

namespace searching {

namespace simd = hwy::HWY_NAMESPACE;
constexpr size_t kBlock = 16;
using Bytes = simd::FixedTag<uint8_t, kBlock>;
using Block = simd::Vec<Bytes>;

inline Block load(const char* bytes) { return simd::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(bytes)); }

/** Loads 1 to 15 bytes, and reads nothing past them. */
inline Block loadShort(const char* bytes, size_t length) {
  uint64_t low = 0;
  uint64_t high = 0;
  if (length >= 8) {
    low = loadUnaligned<uint64_t>(bytes);
    high = loadUnaligned<uint64_t>(bytes + length - 8) >> 8 >> (15 - length) * 8;
  } else {
    const Text text = Text::of(bytes, length);
    low = text.head >> 32 | text.tail << 32;
  }
  const simd::FixedTag<uint64_t, 2> words;
  return simd::BitCast(Bytes(), simd::InterleaveLower(words, simd::Set(words, low), simd::Set(words, high)));
}

/** A bit for each place in the block that holds the byte. */
inline uint32_t placesOf(Block block, Block byte) {
  uint8_t bits[8] = {};
  simd::StoreMaskBits(Bytes(), simd::Eq(block, byte), bits);
  return loadUnaligned<uint16_t>(bits);
}

}  // namespace searching

/** Finds a run of bytes by testing its first and last byte at 16 places at a time. It borrows the bytes. */
class Needle {
 public:
  explicit Needle(std::string_view bytes)
      : bytes_(bytes),
        first_(broadcast(bytes.empty() ? '\0' : bytes.front())),
        last_(broadcast(bytes.empty() ? '\0' : bytes.back())) {}

  size_t size() const { return bytes_.size(); }

  /** The first offset at or after `from`, which is at most the text's size. */
  [[gnu::always_inline]] size_t find(std::string_view text, size_t from = 0) const {
    if (size() == 0) return from;
    if (size() > kLongestProbed) return findLong(text, from);
    return findByEnds(text, from,
                      [&](size_t offset) { return sameBytes(&text[offset], bytes_.data(), bytes_.size()); });
  }

  /** The first offset at which the needle's first and last byte match and `accept(offset)` holds. */
  template <class Accept>
  [[gnu::always_inline]] size_t findByEnds(std::string_view text, size_t from, Accept accept) const {
    using namespace searching;
    if (text.size() - from < size()) return kNotFound;
    const auto verify = [&](size_t base, uint32_t candidates) __attribute__((always_inline)) {
      for (; candidates != 0; candidates &= candidates - 1) {
        if (const size_t offset = base + std::countr_zero(candidates); accept(offset)) return offset;
      }
      return kNotFound;
    };
    const size_t reach = size() - 1;
    const size_t places = text.size() - reach;
    if (text.size() < kBlock) {
      const Block block = loadShort(text.data(), text.size());
      const uint32_t found = placesOf(block, first_) & placesOf(block, last_) >> reach;
      return verify(from, (found & ((1U << places) - 1)) >> from);
    }
    if (places < kBlock) {
      const uint32_t ends = placesOf(load(&text[text.size() - kBlock]), last_) >> (kBlock - places);
      return verify(from, (placesOf(load(text.data()), first_) & ends) >> from);
    }
    const auto probe = [&](size_t at) {
      return placesOf(load(&text[at]), first_) & placesOf(load(&text[at + reach]), last_);
    };
    const size_t lastBlock = places - kBlock;
    for (; from < lastBlock; from += kBlock) {
      if (const size_t offset = verify(from, probe(from)); offset != kNotFound) return offset;
    }
    return verify(from, probe(lastBlock) >> (from - lastBlock));
  }

 private:
  /** Beyond this, false candidates could cost too much, and `memmem` promises linear time. */
  static constexpr size_t kLongestProbed = 64;

  static searching::Block broadcast(char byte) {
    return searching::simd::Set(searching::Bytes(), static_cast<uint8_t>(byte));
  }

  size_t findLong(std::string_view text, size_t from) const {
    const void* found = memmem(text.data() + from, text.size() - from, bytes_.data(), bytes_.size());
    return found ? static_cast<const char*>(found) - text.data() : kNotFound;
  }

  std::string_view bytes_;
  searching::Block first_;
  searching::Block last_;
};

}  // namespace morsel
