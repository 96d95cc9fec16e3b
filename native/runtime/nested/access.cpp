// Puts packed values together from vectors, and takes them apart again.

#include "runtime/nested/elements.h"

namespace morsel {
namespace {

/** Calls `visit` with an integer as wide as a fixed-width type. */
template <class Visit>
void withWord(Type type, Visit visit) {
  switch (widthOf(type)) {
    case 1:
      return visit(uint8_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    default:
      return visit(uint128{});
  }
}

/** Every list has the same size, so the rows are written side by side, one element after another. */
template <class Element>
void packFixed(Call& call, uint32_t rows) {
  const size_t count = call.inputCount() / 2;
  const size_t size = 4 + count * (1 + sizeof(Element));
  auto* const lists = reinterpret_cast<char*>(call.scratch().allocate(size * rows));
  for (size_t index = 0; index < count; ++index) {
    const auto* data = call.input<Element>(2 * index);
    const auto* valid = call.input<uint8_t>(2 * index + 1);
    for (uint32_t row = 0; row < rows; ++row) {
      char* const list = lists + row * size;
      list[4 + index] = static_cast<char>(valid[row]);
      storeUnaligned(list + 4 + count + index * sizeof(Element), valid[row] ? data[row] : Element{});
    }
  }
  Text* output = call.output<Text>(0);
  for (uint32_t row = 0; row < rows; ++row) storeUnaligned(lists + row * size, static_cast<uint32_t>(count));
  for (uint32_t row = 0; row < rows; ++row) output[row] = Text::of(lists + row * size, size);
}

Text packVarying(Call& call, uint32_t row) {
  const size_t count = call.inputCount() / 2;
  const auto isValid = [&](size_t index) { return call.input<uint8_t>(2 * index + 1)[row] != 0; };
  size_t bytes = 0;
  for (size_t index = 0; index < count; ++index) bytes += isValid(index) ? inputBytes(call, 2 * index, row).size() : 0;
  PackedWriter packed(call.allocateText(PackedWriter::sizeFor(count, Type::str, bytes)), count, Type::str);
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
  const bool uniform = call.options()["uniform"].flag();
  const uint32_t rows = uniform ? 1 : call.count;
  const uint8_t* guard = uniform ? nullptr : call.guard();
  Text* output = call.output<Text>(0);
  if (type == Type::str) {
    for (uint32_t row = 0; row < rows; ++row) output[row] = !guard || guard[row] ? packVarying(call, row) : Text{};
  } else {
    withWord(type, [&]<class Word>(Word) { packFixed<Word>(call, rows); });
  }
  std::fill(output + rows, output + call.count, output[0]);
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
    for (uint8_t* flags : {valid, present, last}) std::fill_n(flags, kVectorSize, 0);
    uint32_t made = 0;
    for (; row_ < rows && made < kVectorSize; ++row_, index_ = 0) {
      const Packed list(call.input<uint8_t>(1)[row_] ? call.input<Text>(0)[row_].view() : std::string_view());
      const uint32_t taken = std::min(list.count() - index_, kVectorSize - made);
      const uint32_t end = made + std::max(taken, 1U);
      for (uint32_t row = row_, at = made; at < end; ++at) origins[at] = row;
      for (uint32_t index = index_, at = made; at < made + taken; ++at, ++index) {
        valid[at] = list.valid(index);
        present[at] = 1;
        elements.set(at, list.element(index, elements.type()));
      }
      made = end;
      index_ += taken;
      if (index_ < list.count()) break;
      last[end - 1] = 1;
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
    for (uint32_t begin = 0, end = 0; begin < rows; begin = end) {
      for (++end; end < rows && !last[end - 1];) ++end;
      if (present[begin]) builder_.addRows(call.input<char>(0), valid, begin, end);
      if (!last[end - 1]) break;
      call.output<uint32_t>(0)[call.count] = end - 1;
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
