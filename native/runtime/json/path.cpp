#include "runtime/json/path.h"

#include <charconv>

#include "runtime/text/conversion.h"

namespace morsel {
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

uint32_t arrayLength(const JsonNode& node) {
  uint32_t length = 0;
  if (node.kind == JsonNode::Kind::array)
    for (const JsonNode* child = node.begin(); child != node.end(); child = child->end()) ++length;
  return length;
}

JsonPath::JsonPath(std::string_view text) {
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

void JsonPath::readPointer(std::string_view rest) {
  while (skip(rest, '/')) {
    std::string key(takeUntil(rest, "/"));
    for (size_t at = key.find('~'); at != std::string::npos; at = key.find('~', at + 1))
      if (key[at + 1] == '0' || key[at + 1] == '1') key.replace(at, 2, key[at + 1] == '0' ? "~" : "/");
    const bool isIndex = key == "0" || (key[0] != '0' && key[0] != '-');
    steps_.push_back({.key = key, .index = isIndex ? parseIndex(key) : std::nullopt});
  }
}

bool JsonPath::readKey(std::string_view& rest) {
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

bool JsonPath::readIndex(std::string_view& rest) {
  std::string_view written = takeUntil(rest, "]");
  if (written.starts_with("#-")) written.remove_prefix(1);
  Step& step = steps_.emplace_back();
  step.isWildcard = written == "*";
  // `#` is the place after the last element.
  step.index = step.isWildcard || written == "#" ? INT64_MAX : parseIndex(written);
  return step.index && skip(rest, ']');
}

bool JsonPath::hasWildcard() const { return std::ranges::any_of(steps_, &Step::isWildcard); }

void JsonPath::find(const JsonNode& root, BudgetVector<const JsonNode*>& matches) const {
  matches.clear();
  follow(root, 0, matches);
}

void JsonPath::follow(const JsonNode& node, size_t depth, BudgetVector<const JsonNode*>& matches) const {
  if (depth == steps_.size()) return matches.push_back(&node);
  const Step& step = steps_[depth];
  if (node.kind == JsonNode::Kind::object && step.key) {
    for (const JsonNode* key = node.begin(); key != node.end(); key = key[1].end()) {
      if (!step.isWildcard && key->text != *step.key) continue;
      follow(key[1], depth + 1, matches);
      if (!step.isWildcard) return;
    }
  } else if (node.kind == JsonNode::Kind::array && step.index) {
    const int64_t index = *step.index < 0 ? *step.index + arrayLength(node) : *step.index;
    int64_t place = 0;
    for (const JsonNode* child = node.begin(); child != node.end() && place <= index; child = child->end(), ++place)
      if (step.isWildcard || place == index) follow(*child, depth + 1, matches);
  }
}

}  // namespace morsel
