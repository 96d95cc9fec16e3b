#pragma once

#include <array>
#include <optional>
#include <vector>

#include <re2/re2.h>

namespace morsel {

/** A set of ASCII bytes, in which `kEndOfText` stands for the place after the last one. */
constexpr size_t kEndOfText = 128;
using ByteSet = std::array<bool, kEndOfText + 1>;

/** One step of a regular expression whose only loops are over single characters. */
struct RegexStep {
  enum class Kind : uint8_t {
    run,   // from `least` to `most` of the `members`
    fork,  // the next step or, if that fails, the one `distance` on
    jump,  // the step `distance` on
    mark,  // where a group begins or ends
    textStart,
    textEnd,
    wordBoundary,
    accept,
  };

  Kind kind;
  bool isLazy = false;
  size_t least = 1;
  size_t most = 1;
  size_t distance = 0;
  /** Twice the group's number, and one more for its end. */
  size_t slot = 0;
  ByteSet members{};
};

/** The steps of a valid pattern, ending in `accept`. None if it repeats a group, or has syntax that is rarely used. */
std::optional<std::vector<RegexStep>> stepsOf(const RE2& regex);

}  // namespace morsel
