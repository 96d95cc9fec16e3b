#include "runtime/operators/keys.h"

#include <span>

#include "runtime/hash.h"
#include "runtime/prefetch.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

/** Hashes every text as if it were short and then mends the long ones, so that no branch depends on a length. */
template <bool Seeded>
void hashTexts(const Text* texts, uint32_t count, uint64_t* hashes) {
  uint16_t longRows[kVectorSize];
  uint64_t seeds[Seeded ? kVectorSize : 1];
  uint32_t longCount = 0;
  for (uint32_t row = 0; row < count; ++row) {
    const uint64_t seed = Seeded ? hashes[row] : 0;
    if constexpr (Seeded) seeds[longCount] = seed;
    hashes[row] = hashShortText(texts[row], seed);
    longRows[longCount] = row;
    longCount += !texts[row].isInline();
  }
  constexpr uint32_t kLookAhead = 24;
  for (uint32_t index = 0; index < longCount; ++index) {
    const Text& later = texts[longRows[std::min(index + kLookAhead, longCount - 1)]];
    __builtin_prefetch(reinterpret_cast<const char*>(later.tail));
    __builtin_prefetch(reinterpret_cast<const char*>(later.tail) + later.size() - 1);
    const Text& text = texts[longRows[index]];
    hashes[longRows[index]] =
        hashLongBytes(reinterpret_cast<const char*>(text.tail), text.size(), Seeded ? seeds[index] : 0);
  }
}

/** Outside the class, whose own `compare` would hide that of Text. */
int orderOf(const Text& left, const Text& right) { return compare(left, right); }

}  // namespace

KeyLayout::KeyLayout(const Spec& spec) {
  for (const Spec& part : spec.items()) {
    const size_t bits = part["bits"].isNull() ? 0 : part["bits"].size();
    parts_.push_back({static_cast<uint32_t>(part["offset"].size()), part["type"].type() == Type::str,
                      part["descending"].flag(), static_cast<uint8_t>((64 - bits) % 64)});
  }
  hasText_ = std::ranges::any_of(parts_, &Part::isText);
}

void KeyLayout::hash(const Call& call, uint64_t* hashes) const {
  const uint32_t count = call.count;
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (parts_[part].isText) {
      (part == 0 ? hashTexts<false> : hashTexts<true>)(call.input<Text>(part), count, hashes);
      continue;
    }
    const auto* words = call.input<uint64_t>(part);
    if (part == 0)
      for (uint32_t row = 0; row < count; ++row) hashes[row] = hashWord(words[row]);
    else
      for (uint32_t row = 0; row < count; ++row) hashes[row] = hashWord(words[row], hashes[row]);
  }
}

uint64_t KeyLayout::hash(const std::byte* row) const {
  uint64_t hash = 0;
  for (const Part& part : parts_) {
    hash = part.isText ? hashText(loadUnaligned<Text>(row + part.offset), hash)
                       : hashWord(loadUnaligned<uint64_t>(row + part.offset), hash);
  }
  return hash;
}

void KeyLayout::flagDifferences(const Call& call, std::byte* const* rows, uint8_t* differs) const {
  const uint32_t count = call.count;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const size_t offset = parts_[part].offset;
    if (parts_[part].isText) {
      flagOtherTexts(call.input<Text>(part), count, rows, offset, differs);
    } else {
      const auto* words = call.input<uint64_t>(part);
      for (uint32_t row = 0; row < count; ++row)
        differs[row] |= loadUnaligned<uint64_t>(rows[row] + offset) != words[row];
    }
  }
}

void KeyLayout::flagOtherTexts(const Text* texts, uint32_t count, std::byte* const* rows, size_t offset,
                               uint8_t* differs) {
  uint16_t open[kVectorSize];
  alignas(64) uint8_t isUnlike[kVectorSize + 64];
  int32_t unlike[kVectorSize + 16];
#pragma GCC unroll 4
  for (uint32_t row = 0; row < count; ++row)
    isUnlike[row] = loadUnaligned<uint128>(rows[row] + offset) != loadUnaligned<uint128>(texts + row);
  uint32_t openCount = 0;
  for (const int32_t row : std::span(unlike, selectTrue(isUnlike, count, unlike))) {
    const auto stored = loadUnaligned<Text>(rows[row] + offset);
    const bool tailDiffers = stored.tail != texts[row].tail;
    differs[row] |= (stored.head != texts[row].head) | (tailDiffers & stored.isInline());
    open[openCount] = row;
    openCount += tailDiffers & (differs[row] == 0);
  }
  for (uint32_t index = 0; index < openCount; ++index) {
    const auto stored = loadUnaligned<Text>(rows[open[index]] + offset);
    prefetch(reinterpret_cast<const char*>(stored.tail));
    prefetch(reinterpret_cast<const char*>(stored.tail) + stored.size() - 1);
  }
  for (uint32_t index = 0; index < openCount; ++index)
    differs[open[index]] = !sameText(loadUnaligned<Text>(rows[open[index]] + offset), texts[open[index]]);
}

bool KeyLayout::equals(const std::byte* left, const std::byte* right) const {
  for (const Part& part : parts_) {
    const bool same = part.isText
                          ? sameText(loadUnaligned<Text>(left + part.offset), loadUnaligned<Text>(right + part.offset))
                          : loadUnaligned<uint64_t>(left + part.offset) == loadUnaligned<uint64_t>(right + part.offset);
    if (!same) return false;
  }
  return true;
}

int KeyLayout::compare(const std::byte* left, const std::byte* right, size_t firstPart, size_t endPart) const {
  for (size_t index = firstPart; index < std::min(endPart, parts_.size()); ++index) {
    const Part& part = parts_[index];
    if (part.isText) {
      const int order = orderOf(loadUnaligned<Text>(left + part.offset), loadUnaligned<Text>(right + part.offset));
      if (order != 0) return (order < 0) != part.descending ? -1 : 1;
      continue;
    }
    const auto leftWord = loadUnaligned<uint64_t>(left + part.offset);
    const auto rightWord = loadUnaligned<uint64_t>(right + part.offset);
    if (leftWord != rightWord) return leftWord < rightWord ? -1 : 1;
  }
  return 0;
}

}  // namespace morsel
