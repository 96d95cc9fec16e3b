#include "runtime/json/path.h"

#include <charconv>

#include "runtime/text/conversion.h"

namespace morsel::json {
namespace {

constexpr size_t kLongestPath = 1 << 16;

std::optional<int64_t> parseIndex(std::string_view text) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(index) : std::nullopt;
}

std::string_view takeUntil(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

bool skip(std::string_view& rest, char byte) {
  if (!rest.starts_with(byte)) return false;
  rest.remove_prefix(1);
  return true;
}

}  // namespace

uint32_t arrayLength(const char* value) {
  uint32_t length = 0;
  Scanner scanner;
  if (*value == '[') scanner.elements(value, [&](const char* element) { return ++length, scanner.value(element, 1); });
  return length;
}

Path::Path(std::string_view text) {
  if (text.size() > kLongestPath) fail(ErrorCode::limit, "A JSON path is longer than the limit of 64 KB");
  text_ = text;
  if (text.starts_with('/')) {
    readPointer(text);
  } else if (skip(text, '$')) {
    while (!text.empty()) {
      if (text.starts_with(".**") || text.starts_with("[**"))
        fail(ErrorCode::unsupported, "The wildcard ** in a JSON path is not supported");
      if (skip(text, '.') ? readKey(text) : skip(text, '[') && readIndex(text)) continue;
      fail(ErrorCode::input, quoteValue(text_) + " is not a JSON path. Write it like '$.key[0]' or '/key/0'");
    }
  } else if (!text.empty()) {
    steps_.push_back({.key = text_});
  }
}

void Path::readPointer(std::string_view rest) {
  while (skip(rest, '/')) {
    std::string key(takeUntil(rest, "/"));
    for (size_t at = key.find('~'); at != std::string::npos; at = key.find('~', at + 1))
      if (key[at + 1] == '0' || key[at + 1] == '1') key.replace(at, 2, key[at + 1] == '0' ? "~" : "/");
    const bool isIndex = key == "0" || (key[0] != '0' && key[0] != '-');
    steps_.push_back({.key = key, .index = isIndex ? parseIndex(key) : std::nullopt});
  }
}

bool Path::readKey(std::string_view& rest) {
  Step& step = steps_.emplace_back();
  std::string& key = step.key.emplace();
  step.isWildcard = skip(rest, '*');
  if (step.isWildcard) return true;
  if (!skip(rest, '"')) {
    key = takeUntil(rest, ".[");
    return !key.empty();
  }
  for (; !rest.empty() && rest[0] != '"'; rest.remove_prefix(1)) {
    if (rest.starts_with("\\\"") || rest.starts_with("\\\\")) rest.remove_prefix(1);
    key += rest[0];
  }
  return skip(rest, '"');
}

bool Path::readIndex(std::string_view& rest) {
  std::string_view written = takeUntil(rest, "]");
  if (written.starts_with("#-")) written.remove_prefix(1);
  Step& step = steps_.emplace_back();
  step.isWildcard = written == "*";
  // `#` is the place after the last element.
  step.index = step.isWildcard || written == "#" ? INT64_MAX : parseIndex(written);
  return step.index && skip(rest, ']');
}

bool Path::hasWildcard() const { return std::ranges::any_of(steps_, &Step::isWildcard); }

const char* Path::follow(const char* at, uint32_t depth, Search& search) const {
  Scanner& scanner = search.scanner;
  if (depth == steps_.size()) {
    const char* const end = scanner.value(at, depth);
    if (end) search.matches.emplace_back(at, end);
    return end;
  }
  const Step& step = steps_[depth];
  if (!scanner.mayOpen(at, depth)) return scanner.value(at, depth);
  if (*at == '{' && step.key) {
    bool isFound = false;
    return scanner.members(at, [&](const String& key, const char* value) __attribute__((always_inline)) {
      if (!step.isWildcard && (isFound || key.text(search.scratch) != *step.key))
        return scanner.value(value, depth + 1);
      isFound = true;
      return follow(value, depth + 1, search);
    });
  }
  if (*at != '[' || !step.index) return scanner.value(at, depth);
  int64_t ahead = *step.index < 0 ? *step.index + arrayLength(at) : *step.index;
  return scanner.elements(at, [&](const char* element) {
    return step.isWildcard || ahead-- == 0 ? follow(element, depth + 1, search) : scanner.value(element, depth + 1);
  });
}

}  // namespace morsel::json
