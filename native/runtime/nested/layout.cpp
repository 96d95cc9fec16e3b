// Order and equality of packed values.

#include "runtime/nested/layout.h"

#include <optional>

namespace morsel {
namespace {

// What comes before each part of a nested value's key, in their order.
constexpr char kEnd = 0;
constexpr char kValue = 1;
constexpr char kNull = 2;

constexpr uint64_t kSignBit = uint64_t{1} << 63;

void appendWord(ByteRun& key, uint64_t word) { storeUnaligned(key.extend(8), __builtin_bswap64(word)); }

/** Bytes 0 and 1 become two bytes each, which leaves 0 to mark the end. */
void appendText(ByteRun& key, std::string_view text) {
  const auto isLow = [](char byte) { return static_cast<uint8_t>(byte) < 2; };
  const auto lows = static_cast<size_t>(std::ranges::count_if(text, isLow));
  char* next = key.extend(text.size() + lows + 1);
  for (const char byte : text) {
    if (isLow(byte)) *next++ = 1;
    *next++ = static_cast<char>(byte + isLow(byte));
  }
  *next = kEnd;
}

}  // namespace

Layout::Layout(const Spec& spec) : type_(spec["type"].type()) {
  if (!spec["element"].isNull()) {
    form_ = Form::list;
    children_.emplace_back(spec["element"]);
  } else if (!spec["fields"].isNull()) {
    form_ = Form::fields;
    for (const Spec& field : spec["fields"].items()) children_.emplace_back(field);
  } else if (!spec["weights"].isNull()) {
    for (const Spec& weight : spec["weights"].items()) weights_.push_back(weight.wide());
  }
}

void Layout::appendKey(ByteRun& key, std::string_view value) const {
  if (isNested()) {
    const Packed parts(value);
    const bool isList = form_ == Form::list;
    for (uint32_t index = 0; index < parts.count(); ++index) {
      const Layout& child = children_[isList ? 0 : index];
      key.append(parts.valid(index) ? kValue : kNull);
      if (parts.valid(index)) child.appendKey(key, parts.element(index, isList ? child.type_ : Type::str));
    }
    if (isList) key.append(kEnd);
  } else if (type_ == Type::str) {
    appendText(key, value);
  } else if (type_ == Type::i128) {
    const int128 rank = wideKey(value.data());
    appendWord(key, static_cast<uint64_t>(rank >> 64) ^ kSignBit);
    appendWord(key, static_cast<uint64_t>(rank));
  } else if (type_ == Type::i32) {
    storeUnaligned(key.extend(4), __builtin_bswap32(loadUnaligned<uint32_t>(value.data()) ^ kSignBit >> 32));
  } else {
    appendWord(key, static_cast<uint64_t>(narrowKey(value.data())) ^ kSignBit);
  }
}

namespace {

class KeyRoutine : public Routine {
 public:
  explicit KeyRoutine(Call& call) : layout_(call.options()["layout"]), key_(call.budget()) {}

 protected:
  std::string_view keyOf(std::string_view value, ByteRun& key) const {
    key.clear();
    layout_.appendKey(key, value);
    return key.view();
  }

  Layout layout_;
  ByteRun key_;
};

struct MakeKeys : KeyRoutine {
  using KeyRoutine::KeyRoutine;

  Flow run(Call& call) override {
    mapRows<Text, Text>(call, [&](const Text& value) { return call.copyText(keyOf(value.view(), key_)); });
    return Flow::next;
  }
};
const RoutineKind<MakeKeys> makeKeys("packed.key");

/** The place from 1 of the first element that equals a value, or 0. The third input is the value's validity. With
 * the option `field`, it compares that field of each element. */
class Find : public KeyRoutine {
 public:
  explicit Find(Call& call) : KeyRoutine(call), sought_(call.budget()) {
    if (const Spec& field = call.options()["field"]; !field.isNull()) field_ = field.size();
  }

  Flow run(Call& call) override {
    auto* places = call.output<uint32_t>(0);
    std::fill_n(places, call.count, 0);
    forEachRow(call, [&](uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      places[row] = call.input<uint8_t>(2)[row] ? find(list, inputBytes(call, 1, row)) : findNull(list);
    });
    return Flow::next;
  }

 private:
  static uint32_t findNull(const Packed& list) {
    for (uint32_t index = 0; index < list.count(); ++index)
      if (!list.valid(index)) return index + 1;
    return 0;
  }

  template <class Integer>
  static uint32_t findInteger(const Packed& list, std::string_view value) {
    const auto sought = loadUnaligned<Integer>(value.data());
    for (uint32_t index = 0; index < list.count(); ++index)
      if (loadUnaligned<Integer>(list.fixedElements() + index * sizeof(Integer)) == sought && list.valid(index))
        return index + 1;
    return 0;
  }

  uint32_t find(const Packed& list, std::string_view value) {
    const Type type = layout_.type();
    const auto first = [&](auto matches) {
      for (uint32_t index = 0; index < list.count(); ++index) {
        if (!list.valid(index)) continue;
        if (matches(field_ ? Packed(list.element(index, Type::str)).element(*field_, Type::str)
                           : list.element(index, type)))
          return index + 1;
      }
      return 0U;
    };
    if (type == Type::i64 && !field_) return findInteger<int64_t>(list, value);
    if (type == Type::i32 && !field_) return findInteger<int32_t>(list, value);
    if (widthOf(type) <= 8) {
      const int64_t sought = layout_.narrowKey(value.data());
      return first([&](std::string_view element) { return layout_.narrowKey(element.data()) == sought; });
    }
    if (layout_.isCanonical()) return first([&](std::string_view element) { return element == value; });
    const std::string_view sought = keyOf(value, sought_);
    return first([&](std::string_view element) { return keyOf(element, key_) == sought; });
  }

  ByteRun sought_;
  std::optional<uint32_t> field_;
};
const RoutineKind<Find> find("list.find");

/** The least element, or with the option `greatest` that one, where elements have up to 8 bytes. */
const VectorFunction extreme("list.extreme", [](Call& call) {
  const Layout layout(call.options()["layout"]);
  const int64_t flip = call.options()["greatest"].flag() ? -1 : 0;
  const ElementOutput output(call, 0, call.count);
  forEachRow(call, [&](uint32_t row) {
    const Packed list = packedInput(call, 0, row);
    const auto keyOf = [&](uint32_t index) {
      return layout.narrowKey(list.element(index, layout.type()).data()) ^ flip;
    };
    uint32_t best = 0;
    while (best < list.count() && !list.valid(best)) ++best;
    if (best == list.count()) return;
    int64_t least = keyOf(best);
    for (uint32_t index = best + 1; index < list.count(); ++index) {
      const int64_t key = list.valid(index) ? keyOf(index) : INT64_MAX;
      best = key < least ? index : best;
      least = std::min(key, least);
    }
    output.set(row, list.element(best, layout.type()));
  });
});

}  // namespace
}  // namespace morsel
