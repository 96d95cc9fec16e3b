#pragma once

#include <optional>
#include <span>

#include <re2/re2.h>

#include "runtime/text/backtracker.h"
#include "runtime/text/conversion.h"
#include "runtime/text/search.h"

namespace morsel {

using Piece = re2::StringPiece;

/** A compiled pattern. One that is plain text is searched for without RE2, as is a simple one that is used often. */
class Regex {
 public:
  Regex(std::string_view pattern, const RE2::Options& options)
      : compiled_(Piece(pattern.data(), pattern.size()), options),
        needle_(compiled_.pattern()),
        isPlain_(options.case_sensitive() &&
                 (options.literal() || pattern.find_first_of("\\.+*?()|[]{}^$") == kNotFound)) {
    if (!compiled_.ok())
      fail(ErrorCode::input, "The regular expression " + quoteValue(pattern) + " is malformed: " + compiled_.error());
  }

  const RE2& compiled() const { return compiled_; }
  int groupCount() const { return compiled_.NumberOfCapturingGroups(); }

  /** Sets the text that the calls below look at. */
  void startOn(std::string_view text) {
    if (++texts_ == kTextsBeforeBacktracking && !isPlain_) {
      if (const auto steps = stepsOf(compiled_)) backtracker_.emplace(*steps);
    }
    if (fallbacks_ > texts_ / 8) backtracker_.reset();
    text_ = text;
    if (backtracker_) backtracker_->startOn(text);
  }

  /** Fills `groups` from the first match at or after `from`. A group that took no part has a null address. */
  bool find(size_t from, std::span<Piece> groups) {
    if (isPlain_) {
      const size_t offset = needle_.find(text_, from);
      if (offset != kNotFound && !groups.empty()) groups[0] = Piece(text_.data() + offset, needle_.size());
      return offset != kNotFound;
    }
    const auto found = backtracked([&] { return backtracker_->find(from, groups); });
    return found ? *found : match(from, RE2::UNANCHORED, groups);
  }

  bool matchesWhole() {
    if (isPlain_) return text_ == compiled_.pattern();
    const auto found = backtracked([&] { return backtracker_->matchesWhole(); });
    return found ? *found : match(0, RE2::ANCHOR_BOTH, {});
  }

 private:
  /** By then RE2 has taken about as long as preparing a backtracker does. */
  static constexpr size_t kTextsBeforeBacktracking = 1000;

  template <class Attempt>
  std::optional<bool> backtracked(Attempt attempt) {
    if (!backtracker_ || !backtracker_->hasFuel()) return {};
    const bool found = attempt();
    if (backtracker_->hasFuel()) return found;
    ++fallbacks_;
    return {};
  }

  bool match(size_t from, RE2::Anchor anchor, std::span<Piece> groups) const {
    return compiled_.Match(Piece(text_.data(), text_.size()), from, text_.size(), anchor, groups.data(),
                           static_cast<int>(groups.size()));
  }

  RE2 compiled_;
  Needle needle_;
  bool isPlain_;
  std::optional<Backtracker> backtracker_;
  std::string_view text_;
  size_t texts_ = 0;
  /** How many texts have used up the backtracker's fuel. */
  size_t fallbacks_ = 0;
};

}  // namespace morsel
