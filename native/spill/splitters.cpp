#include "spill/splitters.h"

#include <algorithm>
#include <bit>

#include "runtime/call.h"

namespace morsel {
namespace {

/** Outside the class, whose own `compare` would hide that of Text. */
int orderOf(const Text& left, const Text& right) { return compare(left, right); }

}  // namespace

Splitters::Splitters(std::span<const SplitPart> parts, const BudgetPtr& budget)
    : parts_(parts), arena_(budget), sample_(budget) {}

inline Splitters::Part Splitters::partAt(Columns columns, size_t part, size_t row) const {
  const std::byte* values = columns[part];
  if (parts_[part].type == Type::str) return loadUnaligned<Text>(values + row * sizeof(Text));
  if (parts_[part].type == Type::i32) return {loadUnaligned<uint32_t>(values + row * 4), 0};
  return {loadUnaligned<uint64_t>(values + row * 8), 0};
}

inline uint64_t Splitters::leadingWord(const Part& first) const {
  if (parts_[0].type != Type::str) return first.head;
  const uint64_t word = __builtin_bswap64(loadUnaligned<uint64_t>(first.data()));
  return parts_[0].descending ? ~word : word;
}

template <class PartOfRight>
int Splitters::compare(const Part* left, PartOfRight right) const {
  for (size_t part = 0; part < parts_.size(); ++part) {
    const Part other = right(part);
    const int order = parts_[part].type == Type::str ? orderOf(left[part], other)
                                                     : (left[part].head > other.head) - (left[part].head < other.head);
    if (order != 0) return (order < 0) != parts_[part].descending ? -1 : 1;
  }
  return 0;
}

void Splitters::addSample(Columns columns, size_t row) {
  const std::lock_guard lock(mutex_);
  auto* key = reinterpret_cast<Part*>(arena_.allocate(parts_.size() * sizeof(Part), alignof(Part)));
  for (size_t part = 0; part < parts_.size(); ++part) {
    const Part value = partAt(columns, part, row);
    key[part] = parts_[part].type == Type::str ? copyInto(arena_, value) : value;
  }
  sample_.push_back(key);
}

void Splitters::choose(size_t wanted) {
  const auto isBefore = [this](const Part* left, const Part* right) {
    return compare(left, [right](size_t part) { return right[part]; }) < 0;
  };
  std::ranges::sort(sample_, isBefore);
  for (size_t index = 1; index <= wanted; ++index) {
    const Part* key = sample_.at(index * sample_.size() / (wanted + 1));
    if (!chosen_.empty() && !isBefore(chosen_.back(), key)) continue;
    chosen_.push_back(key);
    words_.push_back(leadingWord(*key));
  }
  words_.resize(std::bit_ceil(chosen_.size() + 1), UINT64_MAX);
}

void Splitters::classify(Columns columns, uint32_t count, uint8_t* ranges) const {
  uint64_t leading[kVectorSize];
  uint32_t below[kVectorSize];
  for (uint32_t row = 0; row < count; ++row) {
    leading[row] = leadingWord(partAt(columns, 0, row));
    below[row] = 0;
  }
  // One step of every row's search at a time, so that no load waits for another.
  const uint64_t* words = words_.data();
  for (uint32_t step = words_.size() / 2; step > 0; step /= 2)
    for (uint32_t row = 0; row < count; ++row)
      below[row] += step & -uint32_t{words[below[row] + step - 1] < leading[row]};

  const size_t splitters = chosen_.size();
  const bool wordIsKey = parts_.size() == 1 && parts_[0].type != Type::str;
  for (uint32_t row = 0; row < count; ++row) {
    size_t before = below[row];
    bool isEqual = (words[before] == leading[row]) & (before < splitters);
    if (!wordIsKey && isEqual) {
      const auto partOfRow = [&](size_t part) { return partAt(columns, part, row); };
      size_t end = std::upper_bound(words + before, words + splitters, leading[row]) - words;
      for (isEqual = false; before < end && !isEqual;) {
        const size_t middle = (before + end) / 2;
        const int order = compare(chosen_[middle], partOfRow);
        isEqual = order == 0;
        if (order > 0)
          end = middle;
        else
          before = middle + !isEqual;
      }
    }
    ranges[row] = 2 * before + isEqual;
  }
}

}  // namespace morsel
