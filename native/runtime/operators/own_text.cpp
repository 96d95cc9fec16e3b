#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

/**
 * Its input is the address of a state whose field at `offset` was just given a text that lasts only for this vector. It
 * moves the text to the state's own room, whose address is the field at `room`. The room is used again by the next
 * text, so a state that is overwritten by every row still holds only one.
 */
class OwnText : public Routine {
 public:
  explicit OwnText(Call& call)
      : arena_(call.budget()), offset_(call.options()["offset"].size()), room_(call.options()["room"].size()) {}

  Flow run(Call& call) override {
    const uint8_t* guard = call.guard();
    for (uint32_t row = 0; row < call.count; ++row)
      if (!guard || guard[row]) own(call.input<std::byte*>(0)[row]);
    return Flow::next;
  }
  void finish(Call& call) override { call.execution().adopt(std::move(arena_)); }

 private:
  /** A room's capacity lies just before it. */
  using Capacity = uint32_t;

  void own(std::byte* state) {
    const auto text = loadUnaligned<Text>(state + offset_);
    auto* room = loadUnaligned<char*>(state + room_);
    if (text.isInline() || text.data() == room) return;
    const Capacity capacity = room ? loadUnaligned<Capacity>(room - sizeof(Capacity)) : 0;
    if (capacity < text.size()) {
      const Capacity grown = std::max(text.size(), capacity + capacity / 2);
      room = reinterpret_cast<char*>(arena_.allocate(sizeof(Capacity) + grown)) + sizeof(Capacity);
      storeUnaligned(room - sizeof(Capacity), grown);
      storeUnaligned(state + room_, room);
    }
    std::memcpy(room, text.data(), text.size());
    storeUnaligned(state + offset_, Text{text.head, reinterpret_cast<uint64_t>(room)});
  }

  Arena arena_;
  size_t offset_;
  size_t room_;
};

const RoutineKind<OwnText> ownText("text.own");

}  // namespace
}  // namespace morsel
