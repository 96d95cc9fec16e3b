#include "formats/json/survey.h"

#include "formats/json/key_table.h"
#include "formats/json/numbers.h"
#include "runtime/json/print.h"

namespace morsel::json {
namespace {

/// `Kind` in src/sources/json/shape.ts.
enum Kind : uint16_t {
  kBoolean = 1 << 0,
  kExactInteger = 1 << 1,
  kLongInteger = 1 << 2,
  kHugeInteger = 1 << 3,
  kFraction = 1 << 4,
  kString = 1 << 5,
  kArray = 1 << 6,
  kObject = 1 << 7,
  kOpaque = 1 << 8,
};

/// Past this many paths, only objects with few keys get more. Past twice as many, nothing new is looked into.
constexpr size_t kMostShapes = 20'000;
constexpr size_t kFewKeys = 64;

}  // namespace

struct Survey::Shape {
  uint32_t kinds = 0;
  /// A bit for each spelling that some string does not have.
  uint32_t misspelled = 0;
  /// Values other than null.
  uint64_t count = 0;
  std::unique_ptr<Shape> element;
  std::unique_ptr<KeyTable<Member>> members;
  /// The values of the keys that there was no room for.
  std::unique_ptr<Shape> rest;
  Member* first = nullptr;
};

struct Survey::Member {
  Member(std::string_view name, const BudgetPtr& budget) : key(name, budget) {}

  Key key;
  Shape shape;
  /// The member that came after it last time.
  Member* next = nullptr;
};

Survey::Survey(const Rules& rules, const Spec& settings, BudgetPtr budget)
    : rules_(rules),
      budget_(std::move(budget)),
      spellings_(settings["spellings"].items().begin(), settings["spellings"].items().end()),
      mostKeys_(settings["mostKeys"].size()),
      deepest_(settings["deepest"].size()),
      records_(rules, scanner_),
      scratch_(budget_),
      root_(std::make_unique<Shape>()) {}

Survey::~Survey() = default;

const Records& Survey::add(const Stretch& stretch, uint64_t mostRecords) {
  records_.begin(stretch);
  const char* record = nullptr;
  while (recordCount_ < mostRecords && (record = records_.next())) {
    // A line that will be skipped must leave no trace.
    const bool checksFirst = rules_.skipsBrokenRecords;
    const char* const end = checksFirst ? scanner_.value(record, 0) : absorb(*root_, record, 0);
    if (!records_.close(end)) continue;
    if (checksFirst) absorb(*root_, record, 0);
    ++recordCount_;
    recordBytes_ += end - record;
  }
  return records_;
}

const char* Survey::absorb(Shape& shape, const char* at, uint32_t depth) {
  if (isNull(at)) return at + 4;
  ++shape.count;
  if (*at == '"') return absorbString(shape, at);
  if (*at == 't' || *at == 'f') {
    shape.kinds |= kBoolean;
    return scanner_.boolean(at);
  }
  if (*at != '{' && *at != '[') return absorbNumber(shape, at);
  const bool isNew = (shape.kinds & (kArray | kObject)) == 0;
  if (depth >= deepest_ || (isNew && shapeCount_ > 2 * kMostShapes)) {
    shape.kinds |= kOpaque;
    return scanner_.value(at, depth);
  }
  if (*at == '{') return absorbObject(shape, at, depth);
  shape.kinds |= kArray;
  Shape& element = made(shape.element);
  return scanner_.elements(at, [&](const char* item) { return absorb(element, item, depth + 1); });
}

const char* Survey::absorbString(Shape& shape, const char* at) {
  const String string = scanner_.string(at);
  if (!string.end) return nullptr;
  shape.kinds |= kString;
  for (uint32_t left = ~shape.misspelled & ((1U << spellings_.size()) - 1); left != 0; left &= left - 1) {
    const int spelling = std::countr_zero(left);
    const std::string_view text = string.text(scratch_);
    std::array<std::byte, sizeof(int128)> ignored{};
    if (text.empty() || !spellings_[spelling].parse(text, ignored)) shape.misspelled |= 1U << spelling;
  }
  return string.end;
}

const char* Survey::absorbNumber(Shape& shape, const char* at) {
  const Number number = scanner_.number(at);
  if (!number.end) return nullptr;
  if ((number.isPlain && number.whole + number.fraction <= kExactDigits) || doubleOf(at, number)) {
    shape.kinds |= number.isInteger() ? kExactInteger : kFraction;
  } else if (integerOf(at, number)) {
    shape.kinds |= kLongInteger;
  } else {
    shape.kinds |= hugeIntegerOf(at, number) ? kHugeInteger : kOpaque;
  }
  return number.end;
}

const char* Survey::absorbObject(Shape& shape, const char* at, uint32_t depth) {
  shape.kinds |= kObject;
  if (!shape.members) shape.members = std::make_unique<KeyTable<Member>>(budget_);
  Member** expected = &shape.first;
  return scanner_.members(at, [&](const String& written, const char* value) {
    const std::string_view key = written.text(scratch_);
    Member* const member = *expected && (*expected)->key == key ? *expected : memberOf(shape, key);
    if (!member) return absorb(made(shape.rest), value, depth + 1);
    *expected = member;
    expected = &member->next;
    return absorb(member->shape, value, depth + 1);
  });
}

Survey::Member* Survey::memberOf(Shape& shape, std::string_view key) {
  if (Member* const member = shape.members->find(key)) return member;
  const size_t count = shape.members->size();
  const bool isCrowded = shapeCount_ >= (count < kFewKeys ? 2 * kMostShapes : kMostShapes);
  // The records' own keys do not compete for room, because they are the columns.
  if (count >= mostKeys_ || (isCrowded && &shape != root_.get())) return nullptr;
  ++shapeCount_;
  return &shape.members->add(key, budget_);
}

Survey::Shape& Survey::made(std::unique_ptr<Shape>& shape) {
  shapeCount_ += shape == nullptr;
  if (!shape) shape = std::make_unique<Shape>();
  return *shape;
}

std::string Survey::describe() const {
  ByteRun output(budget_);
  print(output, *root_);
  return std::string(output.view());
}

void Survey::print(ByteRun& output, const Shape& shape) {
  output.append("{\"kinds\":" + std::to_string(shape.kinds) + ",\"misspelled\":" + std::to_string(shape.misspelled) +
                ",\"count\":" + std::to_string(shape.count));
  for (const auto& [label, part] : {std::pair(",\"element\":", &shape.element), std::pair(",\"rest\":", &shape.rest)}) {
    if (!*part) continue;
    output.append(label);
    print(output, **part);
  }
  output.append(",\"members\":[");
  if (shape.members) {
    for (const Member& member : *shape.members) {
      output.append(&member == &*shape.members->begin() ? "[" : ",[");
      printString(output, member.key);
      output.append(',');
      print(output, member.shape);
      output.append(']');
    }
  }
  output.append("]}");
}

}  // namespace morsel::json
