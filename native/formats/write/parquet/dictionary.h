#pragma once

#include <bit>
#include <optional>

#include "formats/write/format.h"
#include "runtime/hash.h"

namespace morsel::write {

template <class Value>
std::pair<Value, Value> extremesOf(std::span<const Value> values) {
  // Two chains of comparisons each, which the processor overlaps.
  Value low[2] = {values[0], values.back()};
  Value high[2] = {values[0], values.back()};
  for (size_t at = 0; at + 2 <= values.size(); at += 2) {
    for (size_t lane = 0; lane < 2; ++lane) {
      low[lane] = values[at + lane] < low[lane] ? values[at + lane] : low[lane];
      high[lane] = values[at + lane] > high[lane] ? values[at + lane] : high[lane];
    }
  }
  return {std::min(low[0], low[1]), std::max(high[0], high[1])};
}

/** The distinct values of a column chunk, and each value's index among them. Floats are told apart by their bits. */
template <class Value>
class Dictionary {
 public:
  /** Nothing where there are more than `limit` entries. `column` is that of the group, if the values are its own. */
  static std::optional<Dictionary> of(std::span<const Value> values, size_t limit, const Group& group,
                                      std::optional<size_t> column, const BudgetPtr& budget) {
    if (limit == 0) return {};
    Dictionary dictionary(values.size(), limit, budget);
    if (!dictionary.fill(values, group, column, budget)) return {};
    return dictionary;
  }

  std::span<const Value> entries() const { return {entries_.as<Value>(), size_}; }
  const uint32_t* indexes() const { return indexes_.as<uint32_t>(); }

 private:
  /** An array by value or by code pays while it is no more than this many times longer than the column. */
  static constexpr size_t kSparseness = 2;

  Dictionary(size_t count, size_t limit, const BudgetPtr& budget)
      : limit_(limit), entries_(budget, (limit + 1) * sizeof(Value)), indexes_(budget, count * sizeof(uint32_t)) {}

  bool fill(std::span<const Value> values, const Group& group, std::optional<size_t> column, const BudgetPtr& budget) {
    if constexpr (std::is_integral_v<Value> && sizeof(Value) <= sizeof(uint64_t)) {
      const auto [low, high] = extremesOf(values);
      const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
      if (span < kSparseness * values.size()) return fillDense(values, low, Buffer(budget, (span + 1) * 4, Fill::zero));
    }
    const size_t slotCount = std::bit_ceil(4 * limit_);
    slots_ = Buffer(budget, slotCount * sizeof(uint32_t), Fill::zero);
    shift_ = 64 - std::countr_zero(slotCount);
    if constexpr (std::is_same_v<Value, Text>) {
      if (column) return fillCoded(group, *column, budget);
    }
    uint32_t* next = indexes_.as<uint32_t>();
    for (const Value& value : values) {
      *next++ = find(value) - 1;
      if (size_ > limit_) return false;
    }
    return true;
  }

  bool fillDense(std::span<const Value> values, Value low, const Buffer& table) {
    auto* const numbers = table.as<uint32_t>();
    uint32_t* next = indexes_.as<uint32_t>();
    for (const Value value : values) {
      uint32_t& number = numbers[value - low];
      if (number == 0) [[unlikely]] {
        number = add(value);
        if (size_ > limit_) return false;
      }
      *next++ = number - 1;
    }
    return true;
  }

  /** Where the source has coded a text, it is hashed once, and not in each row. */
  bool fillCoded(const Group& group, size_t index, const BudgetPtr& budget) {
    Buffer byCode;
    uint32_t coding = 0;
    uint32_t* next = indexes_.as<uint32_t>();
    for (const Slice& slice : group.slices) {
      const Rows::Column& column = slice.rows->columns[index];
      const int32_t* codes = column.capacity <= kSparseness * group.rowCount ? column.codes : nullptr;
      if (codes && std::exchange(coding, column.coding) != column.coding) {
        byCode = Buffer(budget, column.capacity * sizeof(uint32_t), Fill::zero);
      }
      auto* const numbers = byCode.as<uint32_t>();
      const auto* texts = reinterpret_cast<const Text*>(column.values);
      const uint8_t* valid = column.valid;
      for (uint32_t row = slice.begin, end = slice.end; row < end; ++row) {
        if (valid && !valid[row]) continue;
        uint32_t number = codes ? numbers[codes[row]] : 0;
        if (number == 0) {
          number = find(texts[row]);
          if (size_ > limit_) return false;
          if (codes) numbers[codes[row]] = number;
        }
        *next++ = number - 1;
      }
    }
    return true;
  }

  /** These two give an entry's index plus one, which leaves zero for an empty slot. */
  uint32_t add(const Value& value) {
    entries_.as<Value>()[size_] = value;
    return ++size_;
  }

  uint32_t find(const Value& value) {
    auto* const slots = slots_.as<uint32_t>();
    for (size_t slot = hashOf(value) >> shift_;; slot = (slot + 1) & UINT64_MAX >> shift_) {
      if (slots[slot] == 0) return slots[slot] = add(value);
      if (same(entries_.as<Value>()[slots[slot] - 1], value)) return slots[slot];
    }
  }

  static uint64_t hashOf(const Value& value) {
    if constexpr (std::is_same_v<Value, Text>) {
      return hashText(value);
    } else {
      uint64_t words[2] = {};
      std::memcpy(words, &value, sizeof value);
      return hashWord(words[0], sizeof value > sizeof(uint64_t) ? hashWord(words[1]) : 0);
    }
  }

  static bool same(const Value& left, const Value& right) {
    if constexpr (std::is_floating_point_v<Value>) {
      using Bits = std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>;
      return std::bit_cast<Bits>(left) == std::bit_cast<Bits>(right);
    } else {
      return left == right;
    }
  }

  size_t limit_;
  size_t size_ = 0;
  Buffer entries_;
  Buffer indexes_;
  Buffer slots_;
  int shift_ = 0;
};

}  // namespace morsel::write
