// Text as a field of CSV, or as a string of JSON.
#pragma once

#include <array>
#include <string>

#include "runtime/spec.h"
#include "runtime/text.h"

namespace morsel::write {

using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Words2 = uint64_t __attribute__((vector_size(16)));

/** Copies a text, and perhaps 16 bytes more. Tells whether `isSpecial`, a test of 16 bytes, holds for any of its own.
 */
template <class IsSpecial>
bool copyAndTest(char* target, const Text& text, IsSpecial isSpecial) {
  const size_t size = text.size();
  Words2 found;
  if (text.isInline()) {
    constexpr Bytes16 kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const auto bytes = reinterpret_cast<Bytes16>(Words2{text.head >> 32 | text.tail << 32, text.tail >> 32});
    storeUnaligned(target, bytes);
    found = reinterpret_cast<Words2>(isSpecial(bytes) & (kPlaces < static_cast<uint8_t>(size)));
  } else {
    // Nothing past the text may be read, so its ends are taken in words, which may overlap what lies between.
    const char* const source = text.data();
    const size_t middle = size < 16 ? 0 : size - 16;
    const Words2 last = {loadUnaligned<uint64_t>(source + middle), loadUnaligned<uint64_t>(source + size - 8)};
    found = reinterpret_cast<Words2>(isSpecial(reinterpret_cast<Bytes16>(last)));
    for (size_t at = 0; at < middle; at += 16) {
      const auto bytes = loadUnaligned<Bytes16>(source + at);
      storeUnaligned(target + at, bytes);
      found |= reinterpret_cast<Words2>(isSpecial(bytes));
    }
    storeUnaligned<uint64_t>(target + middle, last[0]);
    storeUnaligned<uint64_t>(target + size - 8, last[1]);
  }
  return (found[0] | found[1]) != 0;
}

/** How a column's texts are written in CSV. */
struct Quoting {
  /** Text of the user's, and not a printed value. It is also quoted where a reader could trim it or mistake its type.
   */
  bool isText;
  bool isForced;
};

class CsvFields {
 public:
  /** The most bytes that a text becomes. */
  static size_t roomFor(const Text& text) { return 2 * size_t{text.size()} + 4; }

  explicit CsvFields(const Spec& dialect);

  char* print(char* target, const Text& text, Quoting quoting) const {
    const bool hasSpecial = copyAndTest(target, text, [this](Bytes16 bytes) {
      return (bytes == delimiter_) | (bytes == quote_) | (bytes == escape_) | (bytes == '\n') | (bytes == '\r');
    });
    const size_t size = text.size();
    const uint8_t first = text.head >> 32;
    const bool isDoubtful = doubtfulSizes_[first] & bitOfSize(size);
    if (!hasSpecial & !isDoubtful & !quoting.isForced && text.data()[size - 1] != ' ') return target + size;
    return printWithCare(target, text.view(), hasSpecial, quoting);
  }

 private:
  static uint16_t bitOfSize(size_t size) { return 1U << std::min<size_t>(size, 15); }

  /** The text has been copied to `target` as it is. */
  char* printWithCare(char* target, std::string_view text, bool hasSpecial, Quoting quoting) const;

  Bytes16 delimiter_;
  Bytes16 quote_;
  Bytes16 escape_;
  std::string nullText_;
  bool escapesFormulas_;
  /** For each first byte, the sizes at which a text needs a closer look. */
  std::array<uint16_t, 256> doubtfulSizes_{};
};

}  // namespace morsel::write
