// Regular expressions. In every routine input 0 is the text, 1 the pattern and 2 the option letters.
#include "runtime/text/regex.h"

#include <map>

#include "runtime/text/ascii.h"
#include "runtime/text/conversion.h"
#include "runtime/text/list_writer.h"
#include "runtime/text/runs.h"
#include "runtime/text/search.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

std::string_view viewOf(Piece piece) { return {piece.data(), piece.size()}; }

RE2::Options parseOptions(std::string_view letters, std::string_view extraLetters) {
  RE2::Options options;
  options.set_log_errors(false);
  for (const char letter : letters) {
    if (letter == 'c' || letter == 'i')
      options.set_case_sensitive(letter == 'c');
    else if (letter == 'l')
      options.set_literal(true);
    else if (letter == 's' || letter == 'm' || letter == 'n' || letter == 'p')
      options.set_dot_nl(letter == 's');
    else if (!isSpace(letter) && extraLetters.find(letter) == kNotFound) {
      fail(ErrorCode::input, "The regular expression options " + quoteValue(letters) +
                                 " may hold only the letters cilmnps" + std::string(extraLetters));
    }
  }
  return options;
}

/** Keeps a task's compiled patterns. They are not shared, because threads would contend for RE2's cache of states. */
class RegexRoutine : public Routine {
 protected:
  /** Sets output 0 to `compute(regex, text, row)`. `extraLetters` are the options that the caller reads itself. */
  template <class Out, class Compute>
  Flow mapMatches(Call& call, std::string_view extraLetters, Compute compute) {
    const Text* texts = call.input<Text>(0);
    forEachRun<Out>(call, 1, 2, [&](const Run& run) {
      Regex& regex = compile(call.input<Text>(1)[run.begin].view(), optionalText(call, 2, run.begin), extraLetters);
      run.fill(call.output<Out>(0), [&](uint32_t row) {
        call.spend(4 * size_t{texts[row].size()});
        regex.startOn(texts[row].view());
        return compute(regex, texts[row].view(), row);
      });
    });
    return Flow::next;
  }

  static bool hasOption(const Call& call, uint32_t row, char letter) {
    const std::string_view letters = optionalText(call, 2, row);
    return std::find(letters.begin(), letters.end(), letter) != letters.end();
  }

  /** Room for the whole match and the groups up to `last`. */
  std::span<Piece> groupsUpTo(size_t last) {
    if (groups_.size() <= last) groups_.resize(last + 1);
    return {groups_.data(), last + 1};
  }

 private:
  static constexpr size_t kMostPatterns = 64;

  Regex& compile(std::string_view pattern, std::string_view letters, std::string_view extraLetters) {
    checkPatternSize(pattern);
    std::pair<std::string, std::string> key(pattern, letters);
    if (compiled_.size() == kMostPatterns && !compiled_.contains(key)) compiled_.erase(compiled_.begin());
    return compiled_.try_emplace(std::move(key), pattern, parseOptions(letters, extraLetters)).first->second;
  }

  std::map<std::pair<std::string, std::string>, Regex> compiled_;
  std::vector<Piece> groups_;
};

size_t offsetOf(Piece piece, std::string_view text) { return piece.data() - text.data(); }

/** Where to search next: after the match, and a character further if it was empty. That may be past the end. */
size_t resumeAfter(Piece match, std::string_view text) {
  const size_t end = offsetOf(match, text) + match.size();
  return match.empty() ? nextCharacter(text, end) : end;
}

void requireGroup(const Regex& regex, int64_t group) {
  if (group >= 0 && group <= regex.groupCount()) return;
  fail(ErrorCode::input,
       "The regular expression " + quoteValue(regex.compiled().pattern()) + " has no group " + std::to_string(group));
}

struct Search : RegexRoutine {
  Flow run(Call& call) override {
    return mapMatches<bool>(call, "", [](Regex& regex, std::string_view, uint32_t) { return regex.find(0, {}); });
  }
};

struct FullMatch : RegexRoutine {
  Flow run(Call& call) override {
    return mapMatches<bool>(call, "", [](Regex& regex, std::string_view, uint32_t) { return regex.matchesWhole(); });
  }
};

/** Input 3 is the group. With no match it gives the empty text or, under the option `k`, the whole text. */
struct Extract : RegexRoutine {
  Flow run(Call& call) override {
    const int32_t* wanted = call.input<int32_t>(3);
    return mapMatches<Text>(call, "k", [&](Regex& regex, std::string_view text, uint32_t row) {
      if (wanted[row] < 0) requireGroup(regex, wanted[row]);
      if (wanted[row] <= regex.groupCount()) {
        const auto groups = groupsUpTo(wanted[row]);
        if (regex.find(0, groups)) return Text::of(viewOf(groups.back()));
      }
      return hasOption(call, row, 'k') ? Text::of(text) : Text{};
    });
  }
};

/** Packs the first `count` groups of the first match, which are empty where there is none. */
struct ExtractGroups : RegexRoutine {
  Flow run(Call& call) override {
    TextListWriter list(call);
    const int64_t count = call.options()["count"].integer();
    return mapMatches<Text>(call, "", [&](Regex& regex, std::string_view, uint32_t) {
      requireGroup(regex, count);
      const auto groups = groupsUpTo(count);
      const bool found = regex.find(0, groups);
      for (const Piece group : groups.subspan(1)) list.add(found && group.data() ? viewOf(group) : "");
      return list.finish();
    });
  }
};

/** Input 3 is the group. */
struct ExtractAll : RegexRoutine {
  Flow run(Call& call) override {
    TextListWriter list(call);
    const int32_t* wanted = call.input<int32_t>(3);
    return mapMatches<Text>(call, "", [&](Regex& regex, std::string_view text, uint32_t row) {
      requireGroup(regex, wanted[row]);
      const auto groups = groupsUpTo(wanted[row]);
      for (size_t from = 0; from <= text.size() && regex.find(from, groups); from = resumeAfter(groups[0], text)) {
        list.add(viewOf(groups.back()));
      }
      return list.finish();
    });
  }
};

/** Input 3 says whether to split at all. An empty match splits between characters. */
struct Split : RegexRoutine {
  Flow run(Call& call) override {
    TextListWriter list(call);
    const bool* splits = call.input<bool>(3);
    return mapMatches<Text>(call, "", [&](Regex& regex, std::string_view text, uint32_t row) {
      const auto match = groupsUpTo(0);
      size_t begin = 0;
      while (splits[row] && begin < text.size() && regex.find(begin, match)) {
        size_t end = offsetOf(match[0], text);
        if (match[0].empty() && end == begin) {
          end = nextCharacter(text, end);
          if (end == text.size()) break;
        }
        list.add(text.substr(begin, end - begin));
        begin = end + match[0].size();
      }
      list.add(text.substr(begin));
      return list.finish();
    });
  }
};

/** Input 3 is the replacement, in which `\1` is a group and `\\` a backslash. The option `g` replaces every match. */
struct Replace : RegexRoutine {
  Flow run(Call& call) override {
    TextWriter writer(call);
    const Text* replacements = call.input<Text>(3);
    return mapMatches<Text>(call, "g", [&](Regex& regex, std::string_view text, uint32_t row) {
      const std::string_view replacement = replacements[row].view();
      const auto groups = groupsUpTo(lastGroupIn(regex, replacement));
      const bool isGlobal = hasOption(call, row, 'g');
      size_t done = 0;
      bool replaced = false;
      for (size_t from = 0; from <= text.size() && (isGlobal || !replaced) && regex.find(from, groups);) {
        const size_t start = offsetOf(groups[0], text);
        from = resumeAfter(groups[0], text);
        if (groups[0].empty() && replaced && start == done) continue;
        writer.append(text.substr(done, start - done));
        expand(writer, replacement, groups);
        done = start + groups[0].size();
        replaced = true;
      }
      if (!replaced) return Text::of(text);
      writer.append(text.substr(done));
      return writer.finish();
    });
  }

  static int lastGroupIn(const Regex& regex, std::string_view replacement) {
    int last = 0;
    for (size_t index = 0; index < replacement.size(); ++index) {
      if (replacement[index] != '\\') continue;
      const char escaped = ++index < replacement.size() ? replacement[index] : '\0';
      if (isDigit(escaped))
        last = std::max(last, escaped - '0');
      else if (escaped != '\\')
        fail(ErrorCode::input,
             "In the replacement " + quoteValue(replacement) + ", a backslash must come before a digit or a backslash");
    }
    requireGroup(regex, last);
    return last;
  }

  static void expand(TextWriter& writer, std::string_view replacement, std::span<const Piece> groups) {
    for (size_t index = 0; index < replacement.size(); ++index) {
      const bool isEscape = replacement[index] == '\\';
      index += isEscape;
      if (isEscape && isDigit(replacement[index]))
        writer.append(viewOf(groups[replacement[index] - '0']));
      else
        writer.append(replacement[index]);
    }
  }
};

const RoutineKind<Search> search("regex.search");
const RoutineKind<FullMatch> fullMatch("regex.full_match");
const RoutineKind<Extract> extract("regex.extract");
const RoutineKind<ExtractGroups> extractGroups("regex.extract_groups");
const RoutineKind<ExtractAll> extractAll("regex.extract_all");
const RoutineKind<Split> split("regex.split");
const RoutineKind<Replace> replace("regex.replace");

}  // namespace
}  // namespace morsel
