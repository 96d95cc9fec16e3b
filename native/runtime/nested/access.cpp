// Puts packed values together from vectors, and takes them apart again.

#include "runtime/nested/elements.h"

namespace morsel {
namespace {

Text packRow(Call& call, Type type, uint32_t row) {
  const size_t count = call.inputCount() / 2;
  const auto isValid = [&](size_t index) { return call.input<uint8_t>(2 * index + 1)[row] != 0; };
  size_t textBytes = 0;
  if (type == Type::str)
    for (size_t index = 0; index < count; ++index)
      textBytes += isValid(index) ? inputBytes(call, 2 * index, row).size() : 0;
  PackedWriter packed(call.allocateText(PackedWriter::sizeFor(count, type, textBytes)), count, type);
  for (size_t index = 0; index < count; ++index) {
    if (isValid(index))
      packed.append(inputBytes(call, 2 * index, row));
    else
      packed.appendNull();
  }
  return packed.finish();
}

/** The inputs are each element's data and validity. `uniform` says that they are the same in all rows. */
const VectorFunction pack("packed.pack", [](Call& call) {
  const Type type = call.options()["type"].type();
  Text* output = call.output<Text>(0);
  const bool uniform = call.options()["uniform"].flag();
  std::fill_n(output, call.count, uniform ? packRow(call, type, 0) : Text{});
  if (!uniform) forEachRow(call, [&](uint32_t row) { output[row] = packRow(call, type, row); });
});

const VectorFunction count("packed.count", [](Call& call) {
  mapRows<uint32_t, Text>(call, [](const Text& list) { return Packed(list.view()).count(); });
});

/** The element at a place from 0, or from the end if negative, and whether there is one that is not NULL. */
const VectorFunction element("packed.element", [](Call& call) {
  const Type type = call.options()["type"].type();
  const ElementOutput output(call, 0, call.count);
  const auto* places = call.input<int64_t>(1);
  auto* valid = call.output<uint8_t>(1);
  std::fill_n(valid, call.count, 0);
  forEachRow(call, [&](uint32_t row) {
    const Packed list = packedInput(call, 0, row);
    const uint64_t place = places[row] < 0 ? places[row] + list.count() : places[row];
    if (place >= list.count() || !list.valid(place)) return;
    valid[row] = 1;
    output.set(row, list.element(place, type));
  });
});

/**
 * Makes a row of each element, for `packed.gather` to undo. A list that is empty, or whose second input is false, makes
 * one row too, so that no row is lost. The outputs are the element, its validity, whether there is an element at all,
 * and whether the row is its list's last.
 */
class Spread : public Routine {
 public:
  Flow run(Call& call) override {
    if (!call.resumed) row_ = index_ = 0;
    const uint32_t rows = call.count;
    const ElementOutput elements(call, 1, kVectorSize);
    auto* origins = call.output<uint32_t>(0);
    auto* valid = call.output<uint8_t>(2);
    auto* present = call.output<uint8_t>(3);
    auto* last = call.output<uint8_t>(4);
    uint32_t made = 0;
    for (; row_ < rows && made < kVectorSize; ++row_, index_ = 0) {
      const Packed list = call.input<uint8_t>(1)[row_] ? packedInput(call, 0, row_) : Packed({});
      const bool any = list.count() > 0;
      for (const uint32_t end = std::max(list.count(), 1U); index_ < end; ++index_, ++made) {
        if (made == kVectorSize) return call.count = made, Flow::more;
        origins[made] = row_;
        valid[made] = any && list.valid(index_);
        present[made] = any;
        last[made] = index_ + 1 == end;
        if (any) elements.set(made, list.element(index_, elements.type()));
      }
    }
    call.count = made;
    return row_ < rows ? Flow::more : Flow::next;
  }

 private:
  uint32_t row_ = 0;
  uint32_t index_ = 0;
};
const RoutineKind<Spread> spread("packed.spread");

/** Takes inputs like the outputs of `packed.spread`, and keeps the last row of each list, with the whole list. */
class Gather : public Routine {
 public:
  explicit Gather(Call& call) : builder_(call, call.inputType(0)) {}

  Flow run(Call& call) override {
    const auto* valid = call.input<uint8_t>(1);
    const auto* present = call.input<uint8_t>(2);
    const auto* last = call.input<uint8_t>(3);
    const uint32_t rows = std::exchange(call.count, 0);
    for (uint32_t row = 0; row < rows; ++row) {
      if (present[row] && valid[row])
        builder_.add(inputBytes(call, 0, row));
      else if (present[row])
        builder_.addNull();
      if (!last[row]) continue;
      call.output<uint32_t>(0)[call.count] = row;
      call.output<Text>(1)[call.count++] = builder_.finish();
    }
    return Flow::next;
  }

  /** A morsel that was cut short may have left half a list. */
  void endMorsel(Call&) override { builder_.finish(); }

 private:
  ListBuilder builder_;
};
const RoutineKind<Gather> gather("packed.gather");

}  // namespace
}  // namespace morsel
