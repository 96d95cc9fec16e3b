#pragma once

#include <string_view>

#include "runtime/nested/elements.h"

namespace morsel {

/** One JSON value. What an array or object holds follows it directly, and each of an object's values follows its key.
 */
struct JsonNode {
  enum class Kind : uint8_t { null, boolean, number, string, array, object };

  /** A string without its escapes, or another scalar as it was written. */
  std::string_view text;
  /** How many nodes it takes, itself included. */
  uint32_t extent;
  Kind kind;

  const JsonNode* begin() const { return this + 1; }
  const JsonNode* end() const { return this + extent; }
};

/** Parses one document after another. Trailing commas, NaN and Infinity are allowed. */
class JsonDocument {
 public:
  explicit JsonDocument(const BudgetPtr& budget) : text_(budget), nodes_(budget) {}

  /** The nodes last until the next parse. Null for malformed JSON. */
  const JsonNode* tryParse(std::string_view text);
  const JsonNode& parse(std::string_view text);

 private:
  ByteRun text_;
  BudgetVector<JsonNode> nodes_;
  const char* problem_ = nullptr;
  size_t problemOffset_ = 0;
};

void printJsonString(ByteRun& output, std::string_view text);
void printJsonFloat(ByteRun& output, double value);
/** Without spaces, and with numbers and escapes in one spelling. */
void printJson(ByteRun& output, const JsonNode& node);

/** "UBIGINT", "BIGINT" or "DOUBLE": the first that holds a number as JSON writes it. */
std::string_view jsonNumberType(std::string_view number);

}  // namespace morsel
