#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/types.h"

namespace morsel {

/**
 * Plain data that TypeScript hands to a state or a call site: the native form of `Spec` in src/bytecode/program.ts.
 * Booleans, numbers and bigints are numbers; strings and byte arrays are text. Read it when an object is built, not
 * per vector. Asking for the wrong kind is an internal error.
 */
class Spec {
 public:
  Spec() = default;
  static Spec ofInteger(int128 value);
  static Spec ofNumber(double value);
  static Spec ofText(std::string value);
  static Spec ofList(std::vector<Spec> items);
  static Spec ofRecord(std::vector<std::string> keys, std::vector<Spec> values);

  bool isNull() const { return kind_ == Kind::null; }
  /** False when null or absent. */
  bool flag() const { return !isNull() && wide() != 0; }
  int64_t integer() const { return static_cast<int64_t>(wide()); }
  size_t size() const { return static_cast<size_t>(wide()); }
  int128 wide() const;
  double number() const;
  const std::string& text() const;
  /** From its name, such as 'i64'. */
  Type type() const;
  const std::vector<Spec>& items() const;
  /** A null Spec when the key is absent. */
  const Spec& operator[](std::string_view key) const;

 private:
  enum class Kind : uint8_t { null, number, text, list, record };
  void expect(Kind kind) const;

  Kind kind_ = Kind::null;
  double number_ = 0;
  int128 integer_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Spec> items_;
};

}  // namespace morsel
