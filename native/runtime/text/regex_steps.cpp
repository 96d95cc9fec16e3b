#include "runtime/text/regex_steps.h"

#include <charconv>

#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

using Kind = RegexStep::Kind;
using Steps = std::vector<RegexStep>;

/** This also bounds the depth of recursion, here and in matching. */
constexpr size_t kLongestPattern = 256;

/** Finds only the structure of a pattern. Which bytes a class or an escape stands for is asked of RE2. */
class Parser {
 public:
  explicit Parser(const RE2& regex) : rest_(regex.pattern()), options_(regex.options()) {}

  std::optional<Steps> parse() {
    Steps steps = alternatives();
    steps.push_back({.kind = Kind::accept});
    return isSupported_ && rest_.empty() ? std::optional(std::move(steps)) : std::nullopt;
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool nextIsOneOf(std::string_view bytes) const {
    return !rest_.empty() && bytes.find(rest_.front()) != std::string_view::npos;
  }

  static void append(Steps& steps, const Steps& more) { steps.insert(steps.end(), more.begin(), more.end()); }

  static Steps either(Steps first, const Steps& second) {
    first.push_back({.kind = Kind::jump, .distance = second.size() + 1});
    first.insert(first.begin(), {.kind = Kind::fork, .distance = first.size() + 1});
    append(first, second);
    return first;
  }

  Steps alternatives() {
    Steps steps;
    while (isSupported_ && !rest_.empty() && !nextIsOneOf("|)")) append(steps, term());
    return take("|") ? either(std::move(steps), alternatives()) : steps;
  }

  Steps term() {
    if (take("^")) return {{.kind = Kind::textStart}};
    if (take("$")) return {{.kind = Kind::textEnd}};
    if (take("\\b")) return {{.kind = Kind::wordBoundary}};
    return take("(") ? group() : Steps{run()};
  }

  Steps group() {
    const size_t number = take("?:") ? 0 : ++groups_;
    Steps steps = alternatives();
    isSupported_ &= take(")");
    if (number > 0) {
      steps.insert(steps.begin(), {.kind = Kind::mark, .slot = number * 2});
      steps.push_back({.kind = Kind::mark, .slot = number * 2 + 1});
    }
    return take("?") ? either(std::move(steps), {}) : steps;
  }

  RegexStep run() {
    RegexStep step{.kind = Kind::run, .members = membersOf(takeAtom())};
    if (take("*")) {
      step.least = 0, step.most = SIZE_MAX;
    } else if (take("+")) {
      step.most = SIZE_MAX;
    } else if (take("?")) {
      step.least = 0;
    } else if (take("{")) {
      step.least = takeCount();
      step.most = !take(",") ? step.least : nextIsOneOf("}") ? SIZE_MAX : takeCount();
      isSupported_ &= take("}");
    } else {
      return step;
    }
    step.isLazy = take("?");
    return step;
  }

  /** RE2 reads a count with a leading zero as plain text. */
  size_t takeCount() {
    size_t count = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), count);
    const size_t digits = end - rest_.begin();
    isSupported_ &= error == std::errc() && digits <= 4 && (digits == 1 || rest_.front() != '0');
    rest_.remove_prefix(digits);
    return count;
  }

  /** A quantifier here follows a group or an anchor, or opens a group with flags or a name. */
  std::string_view takeAtom() {
    const char* const first = rest_.data();
    isSupported_ &= !nextIsOneOf("*+?{");
    if (take("[")) {
      take("^");
      do {
        isSupported_ &= !nextIsOneOf("[");
        skipCharacter();
      } while (isSupported_ && !take("]"));
    } else {
      skipCharacter();
    }
    return {first, rest_.data()};
  }

  void skipCharacter() {
    const bool isEscaped = take("\\");
    isSupported_ &= !rest_.empty();
    if (!isSupported_) return;
    isSupported_ = !isEscaped || nextIsOneOf("dDsSwWnrt") || !(isLetter(rest_.front()) || isDigit(rest_.front()));
    rest_.remove_prefix(1);
  }

  ByteSet membersOf(std::string_view atom) const {
    ByteSet members{};
    if (!isSupported_) return members;
    if (atom.size() == 1 && atom != "." && options_.case_sensitive()) {
      members[static_cast<uint8_t>(atom[0])] = true;
      return members;
    }
    const RE2 compiled(re2::StringPiece(atom.data(), atom.size()), options_);
    for (size_t code = 0; code < kEndOfText; ++code) {
      const auto byte = static_cast<char>(code);
      members[code] = RE2::FullMatch(re2::StringPiece(&byte, 1), compiled);
    }
    return members;
  }

  std::string_view rest_;
  const RE2::Options& options_;
  size_t groups_ = 0;
  bool isSupported_ = true;
};

}  // namespace

std::optional<Steps> stepsOf(const RE2& regex) {
  const std::string_view pattern = regex.pattern();
  if (pattern.size() > kLongestPattern || !isAscii(pattern) || regex.options().literal()) return {};
  return Parser(regex).parse();
}

}  // namespace morsel
