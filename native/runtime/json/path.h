#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/json/document.h"

namespace morsel {

/** A JSONPath such as `$.a[0]`, `$."b c"[#-1]` or `$.*[*]`, a JSON Pointer such as `/a/0`, or one key. */
class JsonPath {
 public:
  /** Fails where the path is malformed. The empty path is the root. */
  explicit JsonPath(std::string_view text = {});

  const std::string& text() const { return text_; }
  bool hasWildcard() const;
  /** Replaces `matches` by the values that the path leads to, in document order. */
  void find(const JsonNode& root, BudgetVector<const JsonNode*>& matches) const;

 private:
  /** It goes into an object if it has a key, and into an array if it has an index. */
  struct Step {
    std::optional<std::string> key;
    /** From the end where negative. */
    std::optional<int64_t> index;
    bool isWildcard = false;
  };

  void readPointer(std::string_view rest);
  bool readKey(std::string_view& rest);
  bool readIndex(std::string_view& rest);
  void follow(const JsonNode& node, size_t depth, BudgetVector<const JsonNode*>& matches) const;

  std::string text_;
  std::vector<Step> steps_;
};

/** The number of an array's elements. Anything else has none. */
uint32_t arrayLength(const JsonNode& node);

}  // namespace morsel
