// Measuring a text, and cutting pieces out of it. A piece borrows the text's bytes.
#include "runtime/routine.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

const VectorFunction length("text.length", [](Call& call) {
  mapRows<int32_t, Text>(call, [](const Text& text) { return static_cast<int32_t>(countCharacters(text)); });
});

/** The first code point, or -1. */
const VectorFunction firstCodePoint("text.first_code_point", [](Call& call) {
  mapRows<int32_t, Text>(call, [](const Text& text) {
    size_t offset = 0;
    return text.size() == 0 ? -1 : takeCodePoint(text.view(), offset);
  });
});

/** The characters from `begin` up to `end`, counted from 0, as far as the text has them. */
const VectorFunction slice("text.slice", [](Call& call) {
  mapRows<Text, Text, int32_t, int32_t>(call, [](const Text& text, int32_t begin, int32_t end) {
    begin = std::max(begin, 0);
    if (end <= begin) return Text{};
    const std::string_view bytes = text.view();
    if (text.isInline() && isAscii(text))
      return Text::of(bytes.substr(std::min<size_t>(begin, bytes.size()), end - begin));
    const size_t first = begin == 0 ? 0 : skipCharacters(bytes, 0, begin);
    return Text::of(bytes.data() + first, skipCharacters(bytes, first, end - begin) - first);
  });
});

/** Which ends to cut, from the options `left` and `right`. */
class Trim : public Routine {
 public:
  explicit Trim(Call& call) : left_(call.options()["left"].flag()), right_(call.options()["right"].flag()) {}

  /** Cuts the characters of input 1 or, where there is none, Unicode's space separators. */
  Flow run(Call& call) override {
    if (call.inputCount() == 1) {
      mapRows<Text, Text>(call, [&](const Text& text) { return trim(text, isSpace); });
    } else {
      mapRows<Text, Text, Text>(call, [&](const Text& text, const Text& unwanted) {
        return trim(text, [&](int32_t codePoint) { return holds(unwanted.view(), codePoint); });
      });
    }
    return Flow::next;
  }

 private:
  static constexpr auto isSpace = [](int32_t codePoint) {
    return codePoint < 0x80 ? codePoint == ' ' : utf8proc_category(codePoint) == UTF8PROC_CATEGORY_ZS;
  };

  static bool holds(std::string_view characters, int32_t codePoint) {
    for (size_t offset = 0; offset < characters.size();) {
      if (takeCodePoint(characters, offset) == codePoint) return true;
    }
    return false;
  }

  template <class Test>
  Text trim(const Text& text, Test isUnwanted) const {
    std::string_view rest = text.view();
    while (left_ && !rest.empty()) {
      size_t next = 0;
      if (!isUnwanted(takeCodePoint(rest, next))) break;
      rest.remove_prefix(next);
    }
    while (right_ && !rest.empty()) {
      const size_t last = previousCharacter(rest, rest.size());
      if (size_t offset = last; !isUnwanted(takeCodePoint(rest, offset))) break;
      rest = rest.substr(0, last);
    }
    return rest.size() == text.size() ? text : Text::of(rest);
  }

  bool left_;
  bool right_;
};

const RoutineKind<Trim> trim("text.trim");

}  // namespace
}  // namespace morsel
