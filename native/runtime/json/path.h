#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/json/scanner.h"

namespace morsel::json {

/** What following a path needs, and finds. */
struct Search {
  explicit Search(const BudgetPtr& budget) : scratch(budget), matches(budget) {}

  Scanner scanner;
  ByteRun scratch;
  /** The values that the path leads to, as they are written and in document order. */
  BudgetVector<std::string_view> matches;
};

/** A JSONPath such as `$.a[0]`, `$."b c"[#-1]` or `$.*[*]`, a JSON Pointer such as `/a/0`, or one key. */
class Path {
 public:
  /** Fails where the path is malformed. The empty path is the root. */
  explicit Path(std::string_view text = {});

  const std::string& text() const { return text_; }
  bool hasWildcard() const;
  /** Checks the value at `at`, which lies `depth` steps along the path, and adds its matches. Gives its end. */
  const char* follow(const char* at, uint32_t depth, Search& search) const;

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

  std::string text_;
  std::vector<Step> steps_;
};

/** The number of an array's elements, up to any fault. Anything else has none. */
uint32_t arrayLength(const char* value);

}  // namespace morsel::json
