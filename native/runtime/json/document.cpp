#include "runtime/json/document.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cmath>

#include "runtime/numbers/parse.h"
#include "runtime/text/conversion.h"
#include "runtime/text/utf8.h"

namespace morsel {
namespace {

using Kind = JsonNode::Kind;

/** The parser and the printer recurse once for each level. */
constexpr uint32_t kDeepest = 1000;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these methods.
struct NodeWriter : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, NodeWriter> {
  NodeWriter(BudgetVector<JsonNode>& nodes, bool hasEscapes) : nodes(nodes), hasEscapes(hasEscapes) {}

  bool Null() { return add(Kind::null, "null"); }
  bool Bool(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, size_t length, bool) { return add(Kind::number, {text, length}); }
  bool String(const char* text, size_t length, bool) {
    // RapidJSON lets the second half of a surrogate pair stand alone, and encodes it with this first byte.
    if (hasEscapes && std::memchr(text, 0xED, length) && !isUtf8({text, length}))
      return refuse("The surrogate pair in string is invalid.");
    return add(Kind::string, {text, length});
  }
  bool StartArray() { return open(Kind::array); }
  bool StartObject() { return open(Kind::object); }
  bool EndArray(size_t) { return close(); }
  bool EndObject(size_t) { return close(); }

  bool add(Kind kind, std::string_view text) {
    JsonNode& node = nodes.emplace_back();
    node.text = text;
    node.extent = 1;
    node.kind = kind;
    return true;
  }
  /** Until a node closes, its extent holds the place of its parent. */
  bool open(Kind kind) {
    if (++depth > kDeepest) return refuse("It is nested more than 1000 levels deep.");
    add(kind, {});
    nodes.back().extent = std::exchange(innermost, nodes.size() - 1);
    return true;
  }
  bool close() {
    --depth;
    innermost = std::exchange(nodes[innermost].extent, nodes.size() - innermost);
    return true;
  }
  bool refuse(const char* why) {
    problem = why;
    return false;
  }

  BudgetVector<JsonNode>& nodes;
  bool hasEscapes;
  uint32_t depth = 0;
  uint32_t innermost = 0;
  const char* problem = nullptr;
};
// NOLINTEND(readability-identifier-naming)

bool isWhole(std::string_view number) { return number.find_first_not_of("-0123456789") == std::string_view::npos; }

void printNumber(ByteRun& output, std::string_view number) {
  double value = 0;
  if (!isWhole(number) && parseFloat(number, value) && std::isfinite(value)) return printJsonFloat(output, value);
  output.append(number == "-0" ? "0" : number);
}

}  // namespace

const JsonNode* JsonDocument::tryParse(std::string_view text) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;
  text_.clear();
  nodes_.clear();
  char* const copy = text_.extend(text.size() + 1);
  copyBytes(copy, text);
  copy[text.size()] = '\0';

  rapidjson::InsituStringStream stream(copy);
  NodeWriter writer(nodes_, text.find('\\') != std::string_view::npos);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, writer);
  if (!result.IsError() && stream.Tell() == text.size()) return nodes_.data();
  const auto code = result.IsError() ? result.Code() : rapidjson::kParseErrorDocumentRootNotSingular;
  problem_ = writer.problem ? writer.problem : rapidjson::GetParseError_En(code);
  problemOffset_ = result.IsError() ? result.Offset() : stream.Tell();
  return nullptr;
}

const JsonNode& JsonDocument::parse(std::string_view text) {
  if (const JsonNode* root = tryParse(text)) return *root;
  fail(ErrorCode::input, "Malformed JSON at byte " + std::to_string(problemOffset_) + " of " + quoteValue(text) + ". " +
                             problem_ + " Use json_valid to leave such values out.");
}

void printJsonString(ByteRun& output, std::string_view text) {
  const auto needsEscape = [](char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == '"' || byte == '\\'; };
  output.append('"');
  for (;;) {
    const size_t plain = std::ranges::find_if(text, needsEscape) - text.begin();
    output.append(text.substr(0, plain));
    if (plain == text.size()) break;
    const char byte = text[plain];
    const size_t named = std::string_view("\"\\\b\f\n\r\t").find(byte);
    output.append('\\');
    if (named != std::string_view::npos) {
      output.append("\"\\bfnrt"[named]);
    } else {
      output.append(byte < 16 ? "u000" : "u001");
      output.append("0123456789ABCDEF"[byte & 15]);
    }
    text.remove_prefix(plain + 1);
  }
  output.append('"');
}

void printJsonFloat(ByteRun& output, double value) {
  if (std::isnan(value)) return output.append("NaN");
  if (std::isinf(value)) return output.append(value < 0 ? "-Infinity" : "Infinity");
  char buffer[32];
  char* const end = std::to_chars(buffer, buffer + sizeof buffer, std::abs(value), std::chars_format::scientific).ptr;
  char* const mark = std::find(buffer, end, 'e');
  int exponent = 0;
  std::from_chars(mark + 1 + (mark[1] == '+'), end, exponent);
  if (std::signbit(value)) output.append('-');
  if (exponent < -6 || exponent > 20) return output.append({buffer, std::to_chars(mark + 1, end, exponent).ptr});

  const std::string_view digits(buffer, std::remove(buffer, mark, '.'));
  const size_t whole = std::max(exponent + 1, 0);
  const auto zeros = [&](size_t count) { std::fill_n(output.extend(count), count, '0'); };
  output.append(whole == 0 ? "0" : digits.substr(0, whole));
  if (whole > digits.size()) zeros(whole - digits.size());
  output.append('.');
  if (exponent < 0) zeros(-exponent - 1);
  output.append(whole < digits.size() ? digits.substr(whole) : "0");
}

void printJson(ByteRun& output, const JsonNode& node) {
  if (node.kind == Kind::string) return printJsonString(output, node.text);
  if (node.kind == Kind::number) return printNumber(output, node.text);
  if (node.kind != Kind::array && node.kind != Kind::object) return output.append(node.text);
  const bool isObject = node.kind == Kind::object;
  output.append(isObject ? '{' : '[');
  size_t place = 0;
  for (const JsonNode* child = node.begin(); child != node.end(); child = child->end(), ++place) {
    if (place > 0) output.append(isObject && place % 2 == 1 ? ':' : ',');
    printJson(output, *child);
  }
  output.append(isObject ? '}' : ']');
}

std::string_view jsonNumberType(std::string_view number) {
  const auto fits = [&](auto value) {
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    return error == std::errc() && end == number.data() + number.size();
  };
  return fits(uint64_t{}) ? "UBIGINT" : fits(int64_t{}) ? "BIGINT" : "DOUBLE";
}

}  // namespace morsel
