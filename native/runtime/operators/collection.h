#pragma once

#include "memory/allocator.h"
#include "runtime/call.h"

namespace morsel {

/**
 * All the values of a group, as one word of its state: the address of its latest block, and above that how many
 * elements the block still has room for. A block fills from its end, so adding an element reads nothing but this word.
 * A merge shares the source's blocks, so a state must take no more values once it has been merged into another.
 */
class Collection {
 public:
  static constexpr uint64_t kLargestCapacity = 4096;

  Collection() = default;
  explicit Collection(uint64_t word) : word_(word) {}

  bool isEmpty() const { return word_ == 0; }
  uint64_t room() const { return word_ >> kAddressBits; }
  /** Of the latest block, which has none if it is a merge. */
  uint64_t capacity() const { return word_ == 0 ? 0 : block()->capacity; }
  std::byte* elements() const { return reinterpret_cast<std::byte*>(block() + 1); }

  /** Gives the place of a new element. There must be room. */
  std::byte* add(size_t width) {
    word_ -= uint64_t{1} << kAddressBits;
    return elements() + room() * width;
  }

  void addBlock(Arena& arena, uint64_t capacity, size_t width) {
    const Block* added = new (arena.allocate(sizeof(Block) + capacity * width, alignof(Block))) Block{word_, capacity};
    word_ = reinterpret_cast<uint64_t>(added) | capacity << kAddressBits;
  }

  void merge(Arena& arena, Collection other) {
    const Block* added = new (arena.allocate(sizeof(Block) + sizeof(other), alignof(Block))) Block{word_, 0};
    word_ = reinterpret_cast<uint64_t>(added);
    storeUnaligned(elements(), other);
  }

  /** Elements that lie side by side, the latest first. */
  struct Stretch {
    const std::byte* elements;
    size_t count;
  };

  /** Lists the stretches, the latest of each task first, and gives the number of elements. */
  size_t list(size_t width, BudgetVector<Stretch>& stretches, BudgetVector<Collection>& pending) const {
    stretches.clear();
    size_t count = 0;
    for (pending.push_back(*this); !pending.empty();) {
      Collection rest = pending.back();
      for (pending.pop_back(); !rest.isEmpty(); rest = Collection(rest.block()->previous)) {
        if (rest.capacity() == 0)
          pending.push_back(loadUnaligned<Collection>(rest.elements()));
        else
          count += stretches.emplace_back(Stretch{rest.elements() + rest.room() * width, rest.capacity() - rest.room()})
                       .count;
      }
    }
    return count;
  }

 private:
  static constexpr int kAddressBits = 48;

  struct Block {
    uint64_t previous;
    uint64_t capacity;
  };

  Block* block() const { return reinterpret_cast<Block*>(word_ << (64 - kAddressBits) >> (64 - kAddressBits)); }

  uint64_t word_ = 0;
};

}  // namespace morsel
