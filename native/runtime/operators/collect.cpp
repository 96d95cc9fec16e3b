// Aggregates that need all of a group's values keep them in a Collection, and turn it into a list at the end.

#include <algorithm>
#include <cmath>
#include <span>

#include "runtime/execution.h"
#include "runtime/operators/collection.h"
#include "runtime/packed.h"
#include "runtime/prefetch.h"
#include "runtime/routine.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

/** An element is its value, then its ordinal if order matters, and then its validity if it may be NULL. */
struct ElementLayout {
  explicit ElementLayout(const Spec& options)
      : type(options["type"].type()),
        isOrdered(options["ordered"].flag()),
        isNullable(options["nullable"].flag()),
        valueWidth(widthOf(type)),
        width(valueWidth + (isOrdered ? sizeof(int128) : 0) + (isNullable ? 1 : 0)) {}

  bool isValid(const std::byte* element) const { return !isNullable || element[width - 1] != std::byte{0}; }
  int128 ordinalOf(const std::byte* element) const { return loadUnaligned<int128>(element + valueWidth); }

  Type type;
  bool isOrdered;
  bool isNullable;
  size_t valueWidth;
  size_t width;
};

/** Input 0 is the address of a state, whose field at `offset` is a Collection. */
class Collector : public Routine {
 public:
  explicit Collector(Call& call) : arena_(call.budget()), offset_(call.options()["offset"].size()) {}
  void finish(Call& call) override { call.execution().adopt(std::move(arena_)); }

 protected:
  std::byte* fieldOf(const Call& call, size_t row) const { return call.input<std::byte*>(0)[row] + offset_; }

  Arena arena_;

 private:
  size_t offset_;
};

/** The other inputs are the value, its validity and perhaps its ordinal. Text is copied unless it is `stable`. */
class AddValues : public Collector {
 public:
  explicit AddValues(Call& call)
      : Collector(call), layout_(call.options()), isStable_(call.options()["stable"].flag()) {}

  Flow run(Call& call) override {
    int32_t rows[kVectorSize + 16];
    std::byte* places[kVectorSize];
    const uint32_t count = selectGuarded(call.guard(), call.count, rows);
    for (uint32_t index = 0; index < count; ++index) places[index] = reserve(fieldOf(call, rows[index]));
    for (uint32_t index = 0; index < count; ++index) prefetch(places[index]);

    const auto copy = [&]<class T>(const T* values, size_t offset) {
      for (uint32_t index = 0; index < count; ++index) storeUnaligned(places[index] + offset, values[rows[index]]);
    };
    const auto* valid = call.input<uint8_t>(2);
    if (layout_.type == Type::str && !isStable_) {
      for (uint32_t index = 0; index < count; ++index)
        storeUnaligned(places[index], valid[rows[index]] ? copyInto(arena_, call.input<Text>(1)[rows[index]]) : Text{});
    } else if (layout_.valueWidth == 1) {
      copy(call.input<uint8_t>(1), 0);
    } else if (layout_.valueWidth == 4) {
      copy(call.input<uint32_t>(1), 0);
    } else if (layout_.valueWidth == 8) {
      copy(call.input<uint64_t>(1), 0);
    } else {
      copy(call.input<int128>(1), 0);
    }
    if (layout_.isOrdered) copy(call.input<int128>(3), layout_.valueWidth);
    if (layout_.isNullable) copy(valid, layout_.width - 1);
    return Flow::next;
  }

 private:
  std::byte* reserve(std::byte* field) {
    auto values = loadUnaligned<Collection>(field);
    if (values.room() == 0) [[unlikely]]
      values.addBlock(arena_, std::clamp<uint64_t>(values.capacity() * 2, 1, Collection::kLargestCapacity),
                      layout_.width);
    std::byte* place = values.add(layout_.width);
    storeUnaligned(field, values);
    return place;
  }

  ElementLayout layout_;
  bool isStable_;
};

/**
 * Like AddValues, for numbers or texts of which only the `limit` least or greatest are wanted. They share one block,
 * the worst first.
 */
class AddBest : public Collector {
 public:
  explicit AddBest(Call& call)
      : Collector(call), limit_(call.options()["limit"].size()), greatest_(call.options()["descending"].flag()) {}

  Flow run(Call& call) override {
    switch (call.inputType(1)) {
      case Type::i32:
        return add<int32_t>(call);
      case Type::i64:
        return add<int64_t>(call);
      case Type::f32:
        return add<float>(call);
      case Type::str:
        return add<Text>(call);
      default:
        return add<double>(call);
    }
  }

 private:
  template <class T>
  bool beats(T value, T other) const {
    if (greatest_) std::swap(value, other);
    if constexpr (std::is_same_v<T, Text>)
      return compare(value, other) < 0;
    else if constexpr (std::is_floating_point_v<T>)
      return (value < other) | (std::isnan(other) & !std::isnan(value));
    else
      return value < other;
  }

  template <class T>
  Flow add(const Call& call) {
    int32_t rows[kVectorSize + 16];
    const uint32_t count = selectGuarded(call.guard(), call.count, rows);
    for (uint32_t index = 0; index < count; ++index) {
      const auto best = loadUnaligned<Collection>(fieldOf(call, rows[index]));
      if (!best.isEmpty()) prefetch(best.elements());
    }
    for (uint32_t index = 0; index < count; ++index) offer(fieldOf(call, rows[index]), call.input<T>(1)[rows[index]]);
    return Flow::next;
  }

  template <class T>
  void offer(std::byte* field, T value) {
    auto best = loadUnaligned<Collection>(field);
    if (best.capacity() == 0) best.addBlock(arena_, limit_, sizeof(T));
    T* const elements = reinterpret_cast<T*>(best.elements());
    if (best.room() > 0) {
      best.add(sizeof(T));
      storeUnaligned(field, best);
    } else if (!beats(value, elements[0])) {
      return;
    }
    size_t place = best.room();
    for (; place + 1 < limit_ && beats(value, elements[place + 1]); ++place) elements[place] = elements[place + 1];
    if constexpr (std::is_same_v<T, Text>) value = copyInto(arena_, value);
    elements[place] = value;
  }

  size_t limit_;
  bool greatest_;
};

/** The other input is the Collection of another state. */
struct MergeValues : Collector {
  using Collector::Collector;

  Flow run(Call& call) override {
    const uint8_t* guard = call.guard();
    for (uint32_t row = 0; row < call.count; ++row) {
      const Collection other = call.input<Collection>(1)[row];
      if (other.isEmpty() || (guard && !guard[row])) continue;
      auto values = loadUnaligned<Collection>(fieldOf(call, row));
      values.merge(arena_, other);
      storeUnaligned(fieldOf(call, row), values);
    }
    return Flow::next;
  }
};

/** From a Collection to the packed list of its values or, with a `separator`, to its texts joined. */
class ListValues : public Routine {
 public:
  explicit ListValues(Call& call)
      : layout_(call.options()), stretches_(call.budget()), pending_(call.budget()), elements_(call.budget()) {}

  Flow run(Call& call) override {
    const Spec& separator = call.options()["separator"];
    mapRows<Text, Collection>(call, [&](Collection values) {
      const size_t count = values.list(layout_.width, stretches_, pending_);
      if (count == 0) return Text{};
      call.spend(4 * count);
      if (layout_.width == layout_.valueWidth && layout_.type != Type::str) return packStretches(call, count);
      gather(count);
      return separator.isNull() ? packElements(call) : joinTexts(call, separator.text());
    });
    return Flow::next;
  }

 private:
  Text packStretches(Call& call, size_t count) const {
    const size_t size = PackedWriter::sizeFor(count, layout_.type);
    char* const list = call.allocateText(size);
    storeUnaligned(list, static_cast<uint32_t>(count));
    char* next = std::fill_n(list + sizeof(uint32_t), count, 1);
    for (const auto [elements, length] : stretches_)
      next = std::copy_n(reinterpret_cast<const char*>(elements), length * layout_.width, next);
    return Text::of(list, size);
  }

  void gather(size_t count) {
    elements_.resize(count);
    for (const auto [elements, length] : stretches_) prefetch(elements);
    for (const auto [elements, length] : stretches_)
      for (size_t index = 0; index < length; ++index) elements_[--count] = elements + index * layout_.width;
    if (!layout_.isOrdered) return;
    // Each task's values are usually in order already.
    const auto ordinal = [&](const std::byte* element) { return layout_.ordinalOf(element); };
    auto sortedEnd = std::ranges::is_sorted_until(elements_, {}, ordinal);
    for (int merges = 0; merges < kMostMerges && sortedEnd != elements_.end(); ++merges) {
      const auto runEnd = std::ranges::is_sorted_until(sortedEnd, elements_.end(), {}, ordinal);
      std::ranges::inplace_merge(elements_.begin(), std::exchange(sortedEnd, runEnd), runEnd, {}, ordinal);
    }
    if (sortedEnd != elements_.end()) std::ranges::stable_sort(elements_, {}, ordinal);
  }

  std::string_view bytesOf(const std::byte* element, Text& text) const {
    if (layout_.type != Type::str) return {reinterpret_cast<const char*>(element), layout_.valueWidth};
    text = loadUnaligned<Text>(element);
    return text.view();
  }

  /** The total size of the texts, which it begins to fetch. */
  size_t textBytes() const {
    size_t bytes = 0;
    for (size_t index = 0; layout_.type == Type::str && index < elements_.size(); ++index) {
      const auto text = loadUnaligned<Text>(elements_[index]);
      bytes += text.size();
      if (text.isInline()) continue;
      prefetch(text.data());
      prefetch(text.data() + text.size() - 1);
    }
    return bytes;
  }

  Text joinTexts(Call& call, std::string_view separator) const {
    const size_t size = textBytes() + (elements_.size() - 1) * separator.size();
    char* const joined = call.allocateText(size);
    Text text{};
    char* next = std::ranges::copy(bytesOf(elements_.front(), text), joined).out;
    for (const std::byte* element : std::span(elements_).subspan(1))
      next = std::ranges::copy(bytesOf(element, text), std::ranges::copy(separator, next).out).out;
    return Text::of(joined, size);
  }

  Text packElements(Call& call) const {
    PackedWriter list(call.allocateText(PackedWriter::sizeFor(elements_.size(), layout_.type, textBytes())),
                      elements_.size(), layout_.type);
    Text text{};
    for (const std::byte* element : elements_) {
      if (layout_.isValid(element))
        list.append(bytesOf(element, text));
      else
        list.appendNull();
    }
    return list.finish();
  }

  static constexpr int kMostMerges = 3;

  ElementLayout layout_;
  BudgetVector<Collection::Stretch> stretches_;
  BudgetVector<Collection> pending_;
  BudgetVector<const std::byte*> elements_;
};

const RoutineKind<AddValues> addValues("collect.add");
const RoutineKind<AddBest> addBest("collect.add_best");
const RoutineKind<MergeValues> mergeValues("collect.merge");
const RoutineKind<ListValues> listValues("collect.list");

}  // namespace
}  // namespace morsel
