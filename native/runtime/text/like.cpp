// Matching by wildcards.
#include <string>
#include <vector>

#include "runtime/text/conversion.h"
#include "runtime/text/runs.h"
#include "runtime/text/search.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

/** A stretch of a pattern with no `%`: literals, each followed by some `_`. */
class Segment {
 public:
  void addCharacter(std::string_view bytes) {
    if (pieces_.back().wildcards > 0) pieces_.emplace_back();
    pieces_.back().literal += bytes;
    shape_ += bytes;
  }
  void addWildcard() {
    ++pieces_.back().wildcards;
    shape_ += '_';
  }

  /** Call it once the segment is complete and will no longer move. */
  void prepareSearch() {
    leadNeedle_ = Needle(lead());
    shapeNeedle_ = Needle(shape_);
  }
  const Needle& leadNeedle() const { return leadNeedle_; }

  bool isLiteral() const { return pieces_.front().wildcards == 0; }
  bool isEmpty() const { return isLiteral() && lead().empty(); }
  std::string_view lead() const { return pieces_.front().literal; }

  /** The end of the match that starts at `offset`. */
  size_t matchFrom(std::string_view text, size_t offset) const {
    for (const auto& [literal, wildcards] : pieces_) {
      if (text.size() - offset < literal.size() || !sameBytes(text.data() + offset, literal.data(), literal.size()))
        return kNotFound;
      offset += literal.size();
      for (size_t skipped = 0; skipped < wildcards; ++skipped) {
        if (offset == text.size()) return kNotFound;
        offset = nextCharacter(text, offset);
      }
    }
    return offset;
  }

  /** The start of the match that ends with the text. */
  size_t matchEnd(std::string_view text) const {
    for (auto piece = pieces_.rbegin(); piece != pieces_.rend(); ++piece) {
      for (size_t skipped = 0; skipped < piece->wildcards; ++skipped) {
        if (text.empty()) return kNotFound;
        text = text.substr(0, previousCharacter(text, text.size()));
      }
      if (!endsWith(text, piece->literal)) return kNotFound;
      text.remove_suffix(piece->literal.size());
    }
    return text.size();
  }

  /** The end of the first match at or after `offset`. */
  [[gnu::always_inline]] size_t search(std::string_view text, size_t offset) const {
    if (!isLiteral()) return searchWithWildcards(text, offset);
    offset = leadNeedle_.find(text, offset);
    return offset == kNotFound ? kNotFound : offset + leadNeedle_.size();
  }

 private:
  [[gnu::noinline]] size_t searchWithWildcards(std::string_view text, size_t offset) const {
    size_t end = kNotFound;
    const auto matches = [&](size_t start) { return (end = matchFrom(text, start)) != kNotFound; };
    if (!lead().empty() && pieces_.back().wildcards == 0 && isAscii(text)) {
      shapeNeedle_.findByEnds(text, offset, matches);
      return end;
    }
    while ((offset = leadNeedle_.find(text, offset)) < text.size() && !matches(offset))
      offset = nextCharacter(text, offset);
    return end;
  }

  struct Piece {
    std::string literal;
    size_t wildcards = 0;
  };
  std::vector<Piece> pieces_{1};
  /** The segment with one byte for each wildcard, as it would lie in ASCII text. */
  std::string shape_;
  Needle leadNeedle_{""};
  Needle shapeNeedle_{""};
};

struct Syntax {
  char anyRun = '%';
  char anyOne = '_';
  bool lowerCase = false;
};

std::vector<Segment> parsePattern(std::string_view pattern, std::string_view escape, const Syntax& syntax) {
  checkPatternSize(pattern);
  if (countCharacters(escape) > 1)
    fail(ErrorCode::input, "ESCAPE takes one character or none, but is " + quoteValue(escape));
  std::vector<Segment> segments(1);
  bool escaped = false;
  for (size_t offset = 0; offset < pattern.size();) {
    const size_t start = offset;
    const int32_t codePoint = takeCodePoint(pattern, offset);
    const std::string_view character = pattern.substr(start, offset - start);
    if (!std::exchange(escaped, false) &&
        (character == escape || codePoint == syntax.anyRun || codePoint == syntax.anyOne)) {
      if (character == escape)
        escaped = true;
      else if (codePoint == syntax.anyOne)
        segments.back().addWildcard();
      else if (segments.size() == 1 || !segments.back().isEmpty())
        segments.emplace_back();
      continue;
    }
    char lowered[4];
    segments.back().addCharacter(
        syntax.lowerCase ? std::string_view(lowered, putCodePoint(lowered, utf8proc_tolower(codePoint))) : character);
  }
  if (escaped) fail(ErrorCode::input, "The pattern " + quoteValue(pattern) + " ends with its escape character");
  for (Segment& segment : segments) segment.prepareSearch();
  return segments;
}

/**
 * Matches runs of rows against the pattern that it last prepared. The first and last segments are anchored. Taking each
 * other one as early as it fits loses no match, so there is no backtracking over `%`.
 */
class Matcher {
 public:
  explicit Matcher(Syntax syntax) : syntax_(syntax) {}

  void prepare(std::string_view pattern, std::string_view escape) {
    if (!segments_.empty() && pattern == pattern_ && escape == escape_) return;
    segments_ = parsePattern(pattern, escape, syntax_);
    pattern_ = pattern;
    escape_ = escape;
  }

  void match(const Call& call, const Run& run, bool* matches) const {
    const Text* texts = call.input<Text>(0);
    const Segment& first = segments_.front();
    const Segment& last = segments_.back();
    const Text lead = Text::of(first.lead());
    if (segments_.size() == 1) {
      if (first.isLiteral()) return run.fill(matches, [&](uint32_t row) { return texts[row] == lead; });
      return run.fill(matches,
                      [&](uint32_t row) { return first.matchFrom(texts[row].view(), 0) == texts[row].size(); });
    }
    if (segments_.size() == 2 && first.isLiteral() && last.isEmpty()) {
      return run.fill(matches, [texts, lead](uint32_t row) { return startsWith(texts[row], lead); });
    }
    if (segments_.size() == 2 && first.isEmpty() && last.isLiteral()) {
      return run.fill(matches,
                      [texts, suffix = last.lead()](uint32_t row) { return endsWith(texts[row].view(), suffix); });
    }
    const auto searched = [&call, texts, passes = 1 + pattern_.size() / 16](uint32_t row) {
      call.spend(texts[row].size() * passes);
      return texts[row].view();
    };
    if (!first.isEmpty() || !last.isEmpty()) {
      return run.fill(matches,
                      [&](uint32_t row) { return startsWith(texts[row], lead) && matchesAnchored(searched(row)); });
    }
    if (segments_.size() == 3 && segments_[1].isLiteral()) {
      return run.fill(matches, [searched, needle = segments_[1].leadNeedle()](uint32_t row) {
        return needle.find(searched(row)) != kNotFound;
      });
    }
    run.fill(matches, [&](uint32_t row) { return matchesMiddle(searched(row), 0); });
  }

 private:
  bool matchesAnchored(std::string_view text) const {
    const size_t begin = segments_.front().matchFrom(text, 0);
    const size_t end = begin == kNotFound ? kNotFound : segments_.back().matchEnd(text);
    return end != kNotFound && begin <= end && matchesMiddle(text.substr(0, end), begin);
  }

  bool matchesMiddle(std::string_view text, size_t offset) const {
    for (size_t index = 1; index + 1 < segments_.size() && offset != kNotFound; ++index) {
      offset = segments_[index].search(text, offset);
    }
    return offset != kNotFound;
  }

  Syntax syntax_;
  std::string pattern_;
  std::string escape_;
  std::vector<Segment> segments_;
};

/** Inputs: text, pattern and perhaps an escape. With `lowerCase`, the pattern's literals are put in lower case. */
class Like : public Routine {
 public:
  explicit Like(Call& call) : matcher_({.lowerCase = call.options()["lowerCase"].flag()}) {}

  Flow run(Call& call) override {
    forEachRun<bool>(call, 1, 2, [&](const Run& run) {
      matcher_.prepare(call.input<Text>(1)[run.begin].view(), optionalText(call, 2, run.begin));
      matcher_.match(call, run, call.output<bool>(0));
    });
    return Flow::next;
  }

 private:
  Matcher matcher_;
};

const RoutineKind<Like> like("text.like");

/** Takes the rest of a `[...]` off the pattern, and says whether it holds the character. An open one holds nothing. */
bool takeClass(std::string_view pattern, size_t& offset, int32_t character) {
  const bool inverted = offset < pattern.size() && pattern[offset] == '!';
  offset += inverted;
  bool found = false;
  for (const size_t first = offset; offset < pattern.size();) {
    if (pattern[offset] == ']' && offset > first) return ++offset, found != inverted;
    const int32_t low = takeCodePoint(pattern, offset);
    const bool isRange = offset + 1 < pattern.size() && pattern[offset] == '-' && pattern[offset + 1] != ']';
    const int32_t high = isRange ? takeCodePoint(pattern, ++offset) : low;
    found |= low <= character && character <= high;
  }
  return false;
}

/** Takes one item other than `*` off the pattern, and says whether it matches the character. */
bool takeItem(std::string_view pattern, size_t& offset, int32_t character) {
  const int32_t item = takeCodePoint(pattern, offset);
  if (item == '[') return takeClass(pattern, offset, character);
  if (item == '\\') return offset < pattern.size() && takeCodePoint(pattern, offset) == character;
  return item == '?' || item == character;
}

/** Only the latest `*` is ever retried, so the time is at most the product of the lengths. */
bool matchesGlob(const Call& call, std::string_view text, std::string_view pattern) {
  size_t inText = 0;
  size_t inPattern = 0;
  size_t retryText = 0;
  size_t retryPattern = kNotFound;
  while (inText < text.size()) {
    if (inPattern < pattern.size() && pattern[inPattern] == '*') {
      retryPattern = ++inPattern;
      retryText = inText;
    } else if (inPattern == pattern.size() || !takeItem(pattern, inPattern, takeCodePoint(text, inText))) {
      if (retryPattern == kNotFound) return false;
      if (retryPattern == pattern.size()) return true;
      call.spend(4 * (inPattern - retryPattern));
      inText = retryText = nextCharacter(text, retryText);
      inPattern = retryPattern;
    }
  }
  return pattern.find_first_not_of('*', inPattern) == kNotFound;
}

/** Without sets or escapes, a glob is a LIKE pattern in other letters. */
class Glob : public Routine {
 public:
  Flow run(Call& call) override {
    const Text* texts = call.input<Text>(0);
    bool* matches = call.output<bool>(0);
    forEachRun<bool>(call, 1, 1, [&](const Run& run) {
      const std::string_view pattern = call.input<Text>(1)[run.begin].view();
      if (pattern.find_first_of("[\\") != kNotFound) {
        return run.fill(matches, [&](uint32_t row) { return matchesGlob(call, texts[row].view(), pattern); });
      }
      matcher_.prepare(pattern, "");
      matcher_.match(call, run, matches);
    });
    return Flow::next;
  }

 private:
  Matcher matcher_{{.anyRun = '*', .anyOne = '?'}};
};

const RoutineKind<Glob> glob("text.glob");

}  // namespace
}  // namespace morsel
