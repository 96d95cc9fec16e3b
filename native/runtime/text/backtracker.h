#pragma once

#include <span>
#include <string>

#include "runtime/text/regex_steps.h"
#include "runtime/text/search.h"

namespace morsel {

/**
 * Matches a simple pattern in ASCII text, with the result that RE2 would give. It finds a match and its groups in one
 * pass, where RE2 takes up to three, each under a lock. Backtracking can take exponential time, so each text has fuel
 * in proportion to its length, and once that is spent the caller must ask RE2.
 */
class Backtracker {
 public:
  explicit Backtracker(const std::vector<RegexStep>& steps);
  Backtracker(const Backtracker&) = delete;
  Backtracker& operator=(const Backtracker&) = delete;

  void startOn(std::string_view text);
  /** Whether the last answer holds. */
  bool hasFuel() const { return fuel_ >= 0; }

  /** Fills `groups` from the first match at or after `from`. */
  bool find(size_t from, std::span<re2::StringPiece> groups);
  bool matchesWhole();

 private:
  struct Step : RegexStep {
    /** The steps from this one on can match only where one of these comes next. */
    ByteSet openers{};
    /** For a run, that what follows cannot start inside it. */
    bool isPossessive = false;
  };

  static std::string longestRequiredText(const std::vector<RegexStep>& steps);
  bool opens(const Step& step, size_t at) const;
  bool isWordAt(size_t at) const;
  size_t endOfRun(const Step& run, size_t at) const;
  bool matchFrom(const Step* step, size_t at);
  bool matchAfterRun(const Step* run, size_t shortest, size_t longest);

  std::vector<Step> steps_;
  /** The first step that is not a mark. */
  const Step* leader_;
  std::string requiredText_;
  Needle required_;

  std::string_view text_;
  int64_t fuel_ = 0;
  bool mustReachEnd_ = false;
  /** The offsets of the match and of each group, by slot. */
  std::vector<size_t> marks_;
};

}  // namespace morsel
