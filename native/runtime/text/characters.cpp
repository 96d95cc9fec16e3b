// Functions that map or reorder characters.
#include <array>
#include <span>
#include <unordered_map>

#include "runtime/text/runs.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

/** Replaces each code point by `map(codePoint)`, and drops it where that is negative. */
template <class Map>
Text mapCodePoints(TextWriter& writer, std::string_view text, Map map) {
  constexpr size_t kBatch = 256;
  for (size_t offset = 0; offset < text.size();) {
    char* target = writer.reserve(kBatch * 4);
    for (const size_t end = std::min(text.size(), offset + kBatch); offset < end;) {
      const int32_t mapped = map(takeCodePoint(text, offset));
      if (mapped >= 0x80) {
        target = putCodePoint(target, mapped);
      } else {
        *target = static_cast<char>(mapped);
        target += mapped >= 0;
      }
    }
    writer.advance(target);
  }
  return writer.finish();
}

/** Flips the case of the 26 letters from `First`, in 8 ASCII bytes. */
template <char First>
uint64_t flipCase(uint64_t word) {
  const uint64_t letters = (word + kEveryByte * (0x80 - First)) & ~(word + kEveryByte * (0x80 - First - 26));
  return word ^ (letters & kHighBits) >> 2;
}

template <char First, int32_t (*Map)(int32_t)>
void changeCase(Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    if (!isAscii(text)) {
      return mapCodePoints(writer, text.view(), [](int32_t codePoint) {
        return codePoint < 0x80 ? static_cast<int32_t>(flipCase<First>(codePoint)) : Map(codePoint);
      });
    }
    const uint64_t head = text.size() | flipCase<First>(text.head >> 32) << 32;
    if (text.isInline()) return Text{head, flipCase<First>(text.tail)};
    const char* const source = text.data();
    char* const target = writer.reserve(text.size());
    const auto flipAt = [&](size_t offset) {
      storeUnaligned(target + offset, flipCase<First>(loadUnaligned<uint64_t>(source + offset)));
    };
    const size_t last = text.size() - 8;
    for (size_t offset = 0; offset < last; offset += 8) flipAt(offset);
    flipAt(last);
    return writer.finish(target + last + 8);
  });
}

const VectorFunction lower("text.lower", changeCase<'A', utf8proc_tolower>);
const VectorFunction upper("text.upper", changeCase<'a', utf8proc_toupper>);

/** Keeps each grapheme cluster whole, so that an accent stays on its letter. */
const VectorFunction reverse("text.reverse", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    const std::string_view bytes = text.view();
    char* const target = writer.reserve(bytes.size());
    char* const end = target + bytes.size();
    if (isAscii(text)) {
      size_t done = 0;
      for (; done + 8 <= bytes.size(); done += 8)
        storeUnaligned(end - done - 8, __builtin_bswap64(loadUnaligned<uint64_t>(&bytes[done])));
      std::reverse_copy(bytes.begin() + done, bytes.end(), target);
      return writer.finish(end);
    }
    size_t clusterStart = 0;
    size_t offset = 0;
    int32_t state = 0;
    for (int32_t previous = takeCodePoint(bytes, offset); offset < bytes.size();) {
      const size_t start = offset;
      const int32_t current = takeCodePoint(bytes, offset);
      if (!utf8proc_grapheme_break_stateful(std::exchange(previous, current), current, &state)) continue;
      std::memcpy(end - start, &bytes[clusterStart], start - clusterStart);
      clusterStart = start;
    }
    std::memcpy(target, &bytes[clusterStart], bytes.size() - clusterStart);
    return writer.finish(end);
  });
});

/** Composes to normal form C, after whatever else `Options` asks for. */
template <int Options>
void normalize(Call& call) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | Options);
  std::span<int32_t> codePoints;
  mapRows<Text, Text>(call, [&](const Text& text) {
    if (isAscii(text)) return text;
    const auto decompose = [&] {
      const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
      const auto count = utf8proc_decompose(bytes, text.size(), codePoints.data(), std::ssize(codePoints), kOptions);
      if (count < 0) fail(ErrorCode::input, std::string("Cannot normalise a text: ") + utf8proc_errmsg(count));
      return count;
    };
    auto count = decompose();
    // Encoding in place needs room for a terminator.
    if (count >= std::ssize(codePoints)) {
      const size_t capacity = count * 2 + 1;
      codePoints = {reinterpret_cast<int32_t*>(call.scratch().allocate(capacity * 4, 4)), capacity};
      count = decompose();
    }
    const auto bytes = static_cast<size_t>(utf8proc_reencode(codePoints.data(), count, kOptions));
    return call.copyText({reinterpret_cast<const char*>(codePoints.data()), bytes});
  });
}

const VectorFunction compose("text.nfc", normalize<0>);
const VectorFunction stripMarks("text.strip_marks", normalize<UTF8PROC_STRIPMARK>);

/** Maps each character of one text to the character at the same place in another, or to -1 past its end. */
class Translation {
 public:
  Translation(std::string_view from, std::string_view to) {
    checkPatternSize(from);
    ascii_.fill(kUnmapped);
    for (size_t inFrom = 0, inTo = 0; inFrom < from.size();) {
      const int32_t key = takeCodePoint(from, inFrom);
      const int32_t value = inTo < to.size() ? takeCodePoint(to, inTo) : -1;
      if (key >= 0x80)
        others_.try_emplace(key, value);
      else if (ascii_[key] == kUnmapped)
        ascii_[key] = value;
    }
    for (int32_t key = 0; key < 0x80; ++key) ascii_[key] = ascii_[key] == kUnmapped ? key : ascii_[key];
  }

  int32_t map(int32_t codePoint) const {
    if (codePoint < 0x80) return ascii_[codePoint];
    const auto found = others_.find(codePoint);
    return found == others_.end() ? codePoint : found->second;
  }

 private:
  static constexpr int32_t kUnmapped = -2;
  std::array<int32_t, 0x80> ascii_{};
  std::unordered_map<int32_t, int32_t> others_;
};

const VectorFunction translate("text.translate", [](Call& call) {
  TextWriter writer(call);
  const Text* texts = call.input<Text>(0);
  forEachRun<Text>(call, 1, 2, [&](const Run& run) {
    const Translation translation(call.input<Text>(1)[run.begin].view(), call.input<Text>(2)[run.begin].view());
    run.fill(call.output<Text>(0), [&](uint32_t row) {
      return mapCodePoints(writer, texts[row].view(), [&](int32_t codePoint) { return translation.map(codePoint); });
    });
  });
});

}  // namespace
}  // namespace morsel
