#include "formats/write/parquet/leaf.h"

#include <algorithm>

#include "runtime/packed.h"

namespace morsel::write {
namespace {

template <class Word>
char* copyValid(char* target, const std::byte* values, size_t stride, const uint8_t* valid, uint32_t count) {
  for (uint32_t row = 0; row < count; ++row) {
    storeUnaligned(target, loadUnaligned<Word>(values + row * stride));
    target += !valid || valid[row] ? sizeof(Word) : 0;
  }
  return target;
}

void shredFlat(const Leaf& leaf, const Group& group, size_t width, Shredded& shredded) {
  const auto hasNulls = [&](const Slice& slice) { return slice.rows->columns[leaf.column].valid != nullptr; };
  char* levels = std::ranges::any_of(group.slices, hasNulls) ? shredded.definitions.reserve(group.rowCount) : nullptr;
  const size_t stride = widthOf(leaf.type);
  const auto copy = width == 1   ? copyValid<uint8_t>
                    : width == 4 ? copyValid<uint32_t>
                    : width == 8 ? copyValid<uint64_t>
                                 : copyValid<Text>;
  char* next = shredded.values.reserve(group.rowCount * width);
  for (const Slice& slice : group.slices) {
    const Rows::Column& column = slice.rows->columns[leaf.column];
    const std::byte* values = column.values + slice.begin * stride;
    const uint8_t* valid = column.valid ? column.valid + slice.begin : nullptr;
    const uint32_t count = slice.count();
    if (!valid && width == stride) {
      next = std::copy_n(reinterpret_cast<const char*>(values), count * width, next);
    } else {
      next = copy(next, values, stride, valid, count);
    }
    if (levels) levels = valid ? std::copy_n(valid, count, levels) : std::fill_n(levels, count, 1);
  }
  shredded.values.endAt(next);
  if (levels) shredded.definitions.endAt(levels);
  shredded.levelCount = group.rowCount;
}

/** Follows a leaf's steps through packed values. */
class Shredder {
 public:
  Shredder(const Leaf& leaf, size_t width, Shredded& shredded) : leaf_(leaf), width_(width), shredded_(shredded) {}

  void addRow(const Text& value, bool isValid) { isValid ? descend(value.view(), 0, {1, 0, 0}) : addLevels({}); }

 private:
  struct Levels {
    uint8_t definition;
    uint8_t repetition;
    /** The lists that have been entered. */
    uint8_t depth;
  };

  void addLevels(Levels levels) {
    shredded_.definitions.put(levels.definition);
    if (leaf_.maxRepetition > 0) shredded_.repetitions.put(levels.repetition);
    ++shredded_.levelCount;
  }

  void descend(std::string_view bytes, size_t stepIndex, Levels levels) {
    if (stepIndex == leaf_.steps.size()) {
      addLevels(levels);
      if (leaf_.type == Type::str) return shredded_.values.put(Text::of(bytes));
      return shredded_.values.append(bytes.substr(0, width_));
    }
    const Leaf::Step& step = leaf_.steps[stepIndex];
    const Packed packed(bytes);
    const auto enter = [&](uint32_t index, Levels inner) {
      if (!packed.valid(index)) return addLevels(inner);
      inner.definition += step.isOptional;
      descend(packed.element(index, step.type), stepIndex + 1, inner);
    };
    if (packed.count() <= step.field) return addLevels(levels);
    if (!step.isList) return enter(step.field, levels);
    ++levels.definition;
    ++levels.depth;
    for (uint32_t index = 0; index < packed.count(); ++index) {
      enter(index, levels);
      levels.repetition = levels.depth;
    }
  }

  const Leaf& leaf_;
  size_t width_;
  Shredded& shredded_;
};

}  // namespace

Leaf::Leaf(const Spec& spec)
    : column(spec["column"].size()),
      type(spec["type"].type()),
      form(spec["form"].text()),
      physicalType(static_cast<int32_t>(spec["physicalType"].integer())) {
  for (const Spec& name : spec["path"].items()) path.push_back(name.text());
  for (const Spec& step : spec["steps"].items()) {
    const bool isList = !step["element"].isNull();
    const auto field = static_cast<uint32_t>(isList ? 0 : step["field"].size());
    steps.push_back({isList, isList ? step["element"].type() : Type::str, field, step["optional"].flag()});
    maxDefinition += isList + steps.back().isOptional;
    maxRepetition += isList;
  }
}

Shredded::Shredded(const Leaf& leaf, const Group& group, size_t width, const BudgetPtr& budget)
    : values(budget), definitions(budget), repetitions(budget) {
  if (leaf.steps.empty()) {
    shredFlat(leaf, group, width, *this);
    return;
  }
  Shredder shredder(leaf, width, *this);
  for (const Slice& slice : group.slices) {
    const Rows::Column& column = slice.rows->columns[leaf.column];
    const auto* texts = reinterpret_cast<const Text*>(column.values);
    for (uint32_t row = slice.begin; row < slice.end; ++row)
      shredder.addRow(texts[row], !column.valid || column.valid[row]);
  }
}

}  // namespace morsel::write
