#pragma once

#include <vector>

#include "runtime/call.h"

namespace morsel {

/**
 * A key as it lies in a row: a list of parts, each an unsigned word or a text. The generator packs SQL values into the
 * parts so that equal keys have equal parts, and so that the parts' order is the keys' order.
 */
class KeyLayout {
 public:
  struct Part {
    uint32_t offset;
    bool isText;
    bool descending;
    /** The high bits of a word that are zero in every key. */
    uint8_t spareBits;
  };

  /** From a list of `{ offset, type, descending, bits }`. A call's first inputs are the parts. */
  explicit KeyLayout(const Spec& spec);

  const std::vector<Part>& parts() const { return parts_; }
  bool isOneWord() const { return parts_.size() == 1 && !parts_[0].isText; }

  void hash(const Call& call, uint64_t* hashes) const;
  uint64_t hash(const std::byte* row) const;

  /** Sets `differs` where a row's key is not that of the input. */
  void flagDifferences(const Call& call, std::byte* const* rows, uint8_t* differs) const;

  bool equals(const std::byte* row, const Call& call, size_t index) const {
    for (size_t part = 0; part < parts_.size(); ++part) {
      const std::byte* field = row + parts_[part].offset;
      const bool same = parts_[part].isText ? sameText(loadUnaligned<Text>(field), call.input<Text>(part)[index])
                                            : loadUnaligned<uint64_t>(field) == call.input<uint64_t>(part)[index];
      if (!same) return false;
    }
    return true;
  }
  bool equals(const std::byte* left, const std::byte* right) const;

  bool hasText() const { return hasText_; }
  /** Starts loading the long texts of a row's key. */
  void prefetchTexts(const std::byte* row) const {
    for (const Part& part : parts_)
      if (part.isText)
        __builtin_prefetch(
            loadUnaligned<Text>(row + part.offset).isInline() ? row : loadUnaligned<std::byte*>(row + part.offset + 8));
  }

  /** Orders two rows by their parts from `firstPart` up to `endPart`. */
  int compare(const std::byte* left, const std::byte* right, size_t firstPart = 0, size_t endPart = SIZE_MAX) const;

  /** Writes one part from one of the call's inputs. */
  void writePart(std::byte* row, size_t part, const Call& call, size_t input, size_t index) const {
    if (parts_[part].isText)
      storeUnaligned(row + parts_[part].offset, call.input<Text>(input)[index]);
    else
      storeUnaligned(row + parts_[part].offset, call.input<uint64_t>(input)[index]);
  }

  /** Writes the key of one input row. Long text is copied into `arena`, where there is one. */
  void write(std::byte* row, const Call& call, size_t index, Arena* arena) const {
    for (size_t part = 0; part < parts_.size(); ++part) {
      std::byte* field = row + parts_[part].offset;
      if (parts_[part].isText)
        storeUnaligned(field, keepIn(arena, call.input<Text>(part)[index]));
      else
        storeUnaligned(field, call.input<uint64_t>(part)[index]);
    }
  }

 private:
  static Text keepIn(Arena* arena, const Text& text) { return arena ? copyInto(*arena, text) : text; }

  /** Keys are mostly short, where a call of memcmp would cost more than the comparison. */
  static bool sameText(const Text& left, const Text& right) {
    if (left.head != right.head) return false;
    if (left.tail == right.tail) return true;
    if (left.isInline()) return false;
    if (left.size() > 32) return std::memcmp(left.data(), right.data(), left.size()) == 0;
    const auto wordsDiffer = [&](size_t offset) {
      return loadUnaligned<uint64_t>(left.data() + offset) ^ loadUnaligned<uint64_t>(right.data() + offset);
    };
    const size_t last = left.size() - 8;
    return (wordsDiffer(4) | wordsDiffer(std::min<size_t>(12, last)) | wordsDiffer(std::min<size_t>(20, last)) |
            wordsDiffer(last)) == 0;
  }

  static void flagOtherTexts(const Text* texts, uint32_t count, std::byte* const* rows, size_t offset,
                             uint8_t* differs);

  std::vector<Part> parts_;
  bool hasText_ = false;
};

}  // namespace morsel
