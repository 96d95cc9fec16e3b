#include "runtime/text/backtracker.h"

#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

using Kind = RegexStep::Kind;

constexpr int64_t kFuelForEachByte = 6;

ByteSet united(ByteSet first, const ByteSet& second) {
  for (size_t byte = 0; byte < first.size(); ++byte) first[byte] |= second[byte];
  return first;
}

bool overlap(const ByteSet& first, const ByteSet& second) {
  for (size_t byte = 0; byte < first.size(); ++byte) {
    if (first[byte] && second[byte]) return true;
  }
  return false;
}

}  // namespace

Backtracker::Backtracker(const std::vector<RegexStep>& steps)
    : requiredText_(longestRequiredText(steps)), required_(requiredText_), marks_(2) {
  for (const RegexStep& step : steps) steps_.push_back({step});
  steps_.back().openers.fill(true);
  for (size_t index = steps_.size() - 1; index-- > 0;) {
    Step& step = steps_[index];
    const ByteSet& next = steps_[index + 1].openers;
    if (step.kind == Kind::run) {
      step.openers = step.least == 0 ? united(step.members, next) : step.members;
      step.isPossessive = step.least == step.most || !overlap(step.members, next);
    } else if (step.kind == Kind::fork || step.kind == Kind::jump) {
      const ByteSet& far = steps_[index + step.distance].openers;
      step.openers = step.kind == Kind::fork ? united(next, far) : far;
    } else if (step.kind == Kind::textEnd) {
      step.openers[kEndOfText] = true;
    } else {
      step.openers = next;
    }
    marks_.resize(std::max(marks_.size(), step.slot + 1));
  }
  leader_ = &*std::ranges::find_if(steps_, [](const Step& step) { return step.kind != Kind::mark; });
}

std::string Backtracker::longestRequiredText(const std::vector<RegexStep>& steps) {
  std::string longest;
  std::string current;
  size_t endOfChoices = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const RegexStep& step = steps[index];
    endOfChoices = std::max(endOfChoices, index + step.distance);
    const bool isOneByte = step.least == 1 && step.most == 1 && std::ranges::count(step.members, true) == 1;
    if (isOneByte && index >= endOfChoices)
      current += static_cast<char>(std::ranges::find(step.members, true) - step.members.begin());
    else
      current.clear();
    if (current.size() > longest.size()) longest = current;
  }
  return longest;
}

void Backtracker::startOn(std::string_view text) {
  text_ = text;
  fuel_ = isAscii(text) ? kFuelForEachByte * (std::ssize(text) + std::ssize(steps_)) : -1;
}

bool Backtracker::opens(const Step& step, size_t at) const {
  return step.openers[at < text_.size() ? static_cast<uint8_t>(text_[at]) : kEndOfText];
}

bool Backtracker::isWordAt(size_t at) const {
  return at < text_.size() && (isLetter(text_[at]) || isDigit(text_[at]) || text_[at] == '_');
}

size_t Backtracker::endOfRun(const Step& run, size_t at) const {
  const size_t limit = at + std::min(run.most, text_.size() - at);
  while (at < limit && run.members[static_cast<uint8_t>(text_[at])]) ++at;
  return at;
}

bool Backtracker::matchAfterRun(const Step* run, size_t shortest, size_t longest) {
  const size_t stride = run->isLazy ? 1 : SIZE_MAX;
  size_t end = run->isLazy ? shortest : longest;
  for (size_t left = longest - shortest + 1; left > 0; --left, end += stride) {
    if (opens(run[1], end) && (matchFrom(run + 1, end) || !hasFuel())) return hasFuel();
  }
  return false;
}

bool Backtracker::matchFrom(const Step* step, size_t at) {
  for (; --fuel_ >= 0; ++step) {
    switch (step->kind) {
      case Kind::run: {
        const size_t end = endOfRun(*step, at);
        fuel_ -= static_cast<int64_t>(end - at);
        if (end - at < step->least) return false;
        if (!step->isPossessive) return matchAfterRun(step, at + step->least, end);
        at = end;
        break;
      }
      case Kind::fork:
        if (opens(step[1], at) && matchFrom(step + 1, at)) return true;
        [[fallthrough]];
      case Kind::jump:
        step += step->distance - 1;
        break;
      case Kind::mark:
        if (!matchFrom(step + 1, at)) return false;
        marks_[step->slot] = at;
        return true;
      case Kind::textStart:
        if (at != 0) return false;
        break;
      case Kind::textEnd:
        if (at != text_.size()) return false;
        break;
      case Kind::wordBoundary:
        if (isWordAt(at) == (at > 0 && isWordAt(at - 1))) return false;
        break;
      case Kind::accept:
        marks_[1] = at;
        return !mustReachEnd_ || at == text_.size();
    }
  }
  return false;
}

bool Backtracker::find(size_t from, std::span<re2::StringPiece> groups) {
  if (!hasFuel()) return false;
  const bool isAnchored = leader_->kind == Kind::textStart;
  if (!isAnchored && required_.find(text_, from) == kNotFound) return false;
  mustReachEnd_ = false;
  if (groups.size() > 1) std::ranges::fill(marks_, kNotFound);
  const size_t last = isAnchored ? 0 : text_.size();
  for (size_t start = from; start <= last; ++start) {
    if (!opens(*leader_, start)) continue;
    if (matchFrom(groups.size() > 1 ? steps_.data() : leader_, start)) {
      marks_[0] = start;
      for (size_t group = 0; group < groups.size(); ++group) {
        const size_t begin = marks_[group * 2];
        groups[group] = begin == kNotFound ? re2::StringPiece()
                                           : re2::StringPiece(text_.data() + begin, marks_[group * 2 + 1] - begin);
      }
      return true;
    }
    if (!hasFuel()) break;
    // From a later start inside a leading run, the rest would be tried only where it has just failed.
    if (leader_->kind == Kind::run && leader_->most == SIZE_MAX) start = endOfRun(*leader_, start);
  }
  return false;
}

bool Backtracker::matchesWhole() {
  mustReachEnd_ = true;
  return hasFuel() && required_.find(text_) != kNotFound && matchFrom(leader_, 0);
}

}  // namespace morsel
