#pragma once

#include <memory>
#include <optional>
#include <string>

#include "formats/csv/value_parser.h"
#include "formats/json/key_table.h"
#include "runtime/json/scanner.h"

namespace morsel::json {

struct Node;

/// The bytes that once led from the end of a value to the start of the next, such as `, "price": `. Objects mostly
/// repeat them, and then one comparison checks the grammar and finds the member.
struct Link {
  static constexpr uint32_t kLongest = 64;

  [[gnu::always_inline]] bool matches(const char* at) const {
    if ((simd::equalBytes(at, bytes) | ignored) != 0xFFFF) return false;
    for (uint32_t offset = simd::kWidth; offset < length; offset += simd::kWidth) {
      if (offset + std::countr_one(simd::equalBytes(at + offset, bytes + offset)) <
          std::min(length, offset + simd::kWidth))
        return false;
    }
    return true;
  }

  /// Null where the object closes.
  Node* member = nullptr;
  uint32_t length = 0;
  /// A bit for each of the first 16 bytes that lies past the end. At first it is such that nothing matches.
  uint32_t ignored = 1 << simd::kWidth;
  char bytes[kLongest] = {};
};

/// The first way on that was seen from one place in an object, and the latest other one.
using Links = std::array<Link, 2>;

/// How to read the values at one path, which is a `Plan` of src/sources/json/plan.ts, and one task's room for it.
struct Node {
  enum class Kind : uint8_t {
    /// Only checked.
    unread,
    /// Nothing but null fits.
    blank,
    boolean,
    integer,
    hugeInteger,
    real,
    /// Whatever `parser` takes.
    parsed,
    string,
    /// Any value, as it is written.
    json,
    list,
    map,
    object,
  };

  /// What the arrays and objects at a path need.
  struct Parts;

  /// One that is not read.
  Node(std::string_view name, const BudgetPtr& budget);
  Node(const Spec& plan, const BudgetPtr& budget);

  Kind kind = Kind::unread;
  /// A guessed type takes only what it holds unchanged, and a guessed object has no other keys.
  bool isGuessed = false;
  /// Of the machine form. Zero for `str`.
  uint8_t width = 0;
  /// Its place in its struct, or among the scan's columns.
  uint32_t position = 0;
  /// The last object that had this member, and where its value then lay in the parent's `bytes`.
  uint64_t object = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
  Links links;

  std::unique_ptr<Parts> parts;
  std::unique_ptr<csv::ValueParser> parser;
  Key key;
  /// For messages.
  const Spec* plan = nullptr;
};

struct Node::Parts {
  explicit Parts(const BudgetPtr& budget) : members(budget), validity(budget), ends(budget), bytes(budget) {}

  Links first;
  KeyTable<Node> members;
  /// The members that are read.
  std::vector<Node*> fields;
  /// A list's element, or a map's value. In an object, it stands for the unread keys that there is no room for.
  std::unique_ptr<Node> item;
  /// The packed value that is being put together.
  ByteRun validity;
  ByteRun ends;
  ByteRun bytes;
};

}  // namespace morsel::json
