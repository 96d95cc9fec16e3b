// Aggregates that need all of a group's values keep them as a graph of nodes, and turn it into a list at the end.

#include <algorithm>

#include "memory/allocator.h"
#include "runtime/execution.h"
#include "runtime/packed.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

/** Nodes never change once they are linked, so a merge shares the source's nodes and leaves them as they are. */
struct Node {
  enum class Kind : uint8_t { value, null, merged };

  /** The node before this one, with this one's kind in the low bits. */
  uintptr_t link;

  const Node* previous() const { return reinterpret_cast<const Node*>(link & ~uintptr_t{7}); }
  Kind kind() const { return static_cast<Kind>(link & 7); }
  /** For a value: its ordinal, if the collection is ordered, and its bytes. For a merge: the other graph. */
  const char* payload() const { return reinterpret_cast<const char*>(this + 1); }
};

/** Input 0 is the address of a state, whose field at `offset` points at its latest node. */
class Linker : public Routine {
 public:
  explicit Linker(Call& call) : arena_(call.budget()), offset_(call.options()["offset"].size()) {}
  void finish(Call& call) override { call.execution().adopt(std::move(arena_)); }

 protected:
  std::byte* link(std::byte* state, Node::Kind kind, size_t payloadBytes) {
    std::byte* node = arena_.allocate(sizeof(Node) + payloadBytes, alignof(Node));
    storeUnaligned(node, loadUnaligned<uintptr_t>(state + offset_) | static_cast<uintptr_t>(kind));
    storeUnaligned(state + offset_, node);
    return node + sizeof(Node);
  }

  Arena arena_;

 private:
  size_t offset_;
};

/** The other inputs are the value, its validity and perhaps its ordinal. */
struct AddValues : Linker {
  using Linker::Linker;

  Flow run(Call& call) override {
    const Type type = call.inputType(1);
    const size_t width = widthOf(type);
    const size_t ordinalBytes = call.inputCount() > 3 ? sizeof(int128) : 0;
    const uint8_t* guard = call.guard();
    for (uint32_t row = 0; row < call.count; ++row) {
      if (guard && !guard[row]) continue;
      const bool valid = call.input<uint8_t>(2)[row];
      std::byte* payload =
          link(call.input<std::byte*>(0)[row], valid ? Node::Kind::value : Node::Kind::null, ordinalBytes + width);
      if (ordinalBytes > 0) std::memcpy(payload, call.input<int128>(3) + row, sizeof(int128));
      if (type == Type::str)
        storeUnaligned(payload + ordinalBytes, valid ? copyInto(arena_, call.input<Text>(1)[row]) : Text{});
      else if (width == 8)
        std::memcpy(payload + ordinalBytes, call.input<uint64_t>(1) + row, 8);
      else
        std::memcpy(payload + ordinalBytes, call.input<std::byte>(1) + row * width, width);
    }
    return Flow::next;
  }
};

/** The other input is the latest node of another state. */
struct MergeValues : Linker {
  using Linker::Linker;

  Flow run(Call& call) override {
    const uint8_t* guard = call.guard();
    for (uint32_t row = 0; row < call.count; ++row) {
      const Node* other = call.input<const Node*>(1)[row];
      if (other && (!guard || guard[row]))
        storeUnaligned(link(call.input<std::byte*>(0)[row], Node::Kind::merged, sizeof(Node*)), other);
    }
    return Flow::next;
  }
};

/** From a state's latest node to the packed list of its values. */
class ListValues : public Routine {
 public:
  explicit ListValues(Call& call)
      : type_(call.options()["type"].type()),
        ordinalBytes_(call.options()["ordered"].flag() ? sizeof(int128) : 0),
        values_(call.budget()),
        pending_(call.budget()) {}

  Flow run(Call& call) override {
    mapRows<Text, const Node*>(call, [&](const Node* latest) {
      call.execution().throwIfStopped();
      gather(latest);
      return pack(call);
    });
    return Flow::next;
  }

 private:
  void gather(const Node* latest) {
    values_.clear();
    for (pending_.push_back(latest); !pending_.empty();) {
      const Node* node = pending_.back();
      for (pending_.pop_back(); node; node = node->previous()) {
        if (node->kind() == Node::Kind::merged)
          pending_.push_back(loadUnaligned<const Node*>(node->payload()));
        else
          values_.push_back(node);
      }
    }
    if (ordinalBytes_ == 0) return;
    std::ranges::reverse(values_);
    const auto ordinal = [](const Node* node) { return loadUnaligned<int128>(node->payload()); };
    if (!std::ranges::is_sorted(values_, std::less{}, ordinal)) std::ranges::stable_sort(values_, std::less{}, ordinal);
  }

  std::string_view bytesOf(const Node* node) const {
    const char* value = node->payload() + ordinalBytes_;
    return type_ == Type::str ? reinterpret_cast<const Text*>(value)->view() : std::string_view(value, widthOf(type_));
  }

  Text pack(Call& call) const {
    size_t textBytes = 0;
    if (type_ == Type::str)
      for (const Node* node : values_) textBytes += bytesOf(node).size();
    PackedWriter list(call.allocateText(PackedWriter::sizeFor(values_.size(), type_, textBytes)), values_.size(),
                      type_);
    for (const Node* node : values_) {
      if (node->kind() == Node::Kind::null)
        list.appendNull();
      else
        list.append(bytesOf(node));
    }
    return list.finish();
  }

  Type type_;
  size_t ordinalBytes_;
  BudgetVector<const Node*> values_;
  BudgetVector<const Node*> pending_;
};

const RoutineKind<AddValues> addValues("collect.add");
const RoutineKind<MergeValues> mergeValues("collect.merge");
const RoutineKind<ListValues> listValues("collect.list");

}  // namespace
}  // namespace morsel
