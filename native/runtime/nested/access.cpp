// Puts packed values together from vectors, and takes them apart again.

#include "runtime/nested/elements.h"

namespace morsel {
namespace {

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

void packVarying(Call& call, uint32_t rows, const uint8_t* guard) {
  struct Part {
    std::string_view at(uint32_t row) const {
      return type == Type::str ? reinterpret_cast<const Text*>(data)[row].view()
                               : std::string_view(data + row * width, width);
    }

    Type type;
    size_t width;
    const char* data;
    const uint8_t* valid;
  };
  std::vector<Part> parts;
  for (size_t input = 0; input < call.inputCount(); input += 2) {
    const Type type = call.inputType(input);
    parts.push_back({type, widthOf(type), call.input<char>(input), call.input<uint8_t>(input + 1)});
  }
  Text* const output = call.output<Text>(0);
  for (uint32_t row = 0; row < rows; ++row) {
    output[row] = {};
    if (guard && !guard[row]) continue;
    size_t bytes = 0;
    for (const Part& part : parts) bytes += part.valid[row] ? part.at(row).size() : 0;
    PackedWriter packed(call.allocateText(PackedWriter::sizeFor(parts.size(), Type::str, bytes)), parts.size(),
                        Type::str);
    for (const Part& part : parts) part.valid[row] ? packed.append(part.at(row)) : packed.appendNull();
    output[row] = packed.finish();
  }
}

/** The inputs are each element's data and validity. `uniform` says that they are the same in all rows. */
const VectorFunction pack("packed.pack", [](Call& call) {
  const Type type = call.options()["type"].type();
  const bool uniform = call.options()["uniform"].flag();
  const uint32_t rows = uniform ? 1 : call.count;
  const uint8_t* guard = uniform ? nullptr : call.guard();
  Text* output = call.output<Text>(0);
  if (type == Type::str) {
    packVarying(call, rows, guard);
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
    if (call.outputType(1) == Type::str)
      spread<Text>(call);
    else
      withWord(call.outputType(1), [&]<class Word>(Word) { spread<Word>(call); });
    return row_ < rows ? Flow::more : Flow::next;
  }

 private:
  template <class Element>
  void spread(Call& call) {
    const Text* const lists = call.input<Text>(0);
    const auto* const wanted = call.input<uint8_t>(1);
    auto* const origins = call.output<uint32_t>(0);
    auto* const elements = call.output<Element>(1);
    auto* const valid = call.output<uint8_t>(2);
    auto* const present = call.output<uint8_t>(3);
    auto* const last = call.output<uint8_t>(4);
    std::fill_n(present, kVectorSize, 1);
    std::fill_n(last, kVectorSize, 0);
    uint32_t made = 0;
    uint32_t row = row_;
    uint32_t index = index_;
    for (const uint32_t rows = call.count; row < rows && made < kVectorSize; ++row, index = 0) {
      const Packed list(wanted[row] ? lists[row].view() : std::string_view());
      if (list.count() == 0) {
        origins[made] = row;
        elements[made] = {};
        valid[made] = present[made] = 0;
        ++made;
      }
      for (const uint32_t end = std::min(list.count(), index + kVectorSize - made); index < end; ++index, ++made) {
        origins[made] = row;
        valid[made] = list.valid(index);
        if constexpr (std::is_same_v<Element, Text>)
          elements[made] = Text::of(list.element(index, Type::str));
        else
          elements[made] = loadUnaligned<Element>(list.fixedElements() + size_t{index} * sizeof(Element));
      }
      if (index < list.count()) break;
      last[made - 1] = 1;
    }
    row_ = row;
    index_ = index;
    call.count = made;
  }

  uint32_t row_ = 0;
  uint32_t index_ = 0;
};
const RoutineKind<Spread> spread("packed.spread");

/**
 * Takes inputs like the outputs of `packed.spread`, and keeps the last row of each list, with the list of the elements
 * that are present.
 */
class Gather : public Routine {
 public:
  explicit Gather(Call& call) : builder_(call, call.inputType(0)) {}

  Flow run(Call& call) override {
    if (call.inputType(0) == Type::str)
      gather<Text>(call);
    else
      withWord(call.inputType(0), [&]<class Word>(Word) { gather<Word>(call); });
    return Flow::next;
  }

  /** A morsel that was cut short may have left half a list. */
  void endMorsel(Call&) override { builder_.finish(); }

 private:
  template <class Element>
  void gather(Call& call) {
    constexpr bool kIsFixed = !std::is_same_v<Element, Text>;
    const auto* const elements = call.input<Element>(0);
    const auto* const valid = call.input<uint8_t>(1);
    const auto* const present = call.input<uint8_t>(2);
    const auto* const last = call.input<uint8_t>(3);
    auto* const origins = call.output<uint32_t>(0);
    Text* const lists = call.output<Text>(1);
    const uint32_t rows = call.count;
    const Type type = call.inputType(0);
    char* next = kIsFixed ? call.allocateText((rows + 1) * (5 + sizeof(Element))) : nullptr;
    uint32_t made = 0;
    for (uint32_t begin = 0, end = 0; begin < rows; begin = end) {
      uint32_t count = 0;
      do {
        count += present[end];
        ++end;
      } while (!last[end - 1] && end < rows);
      origins[made] = end - 1;
      if constexpr (kIsFixed) {
        if (last[end - 1] && (begin > 0 || builder_.isEmpty())) {
          // Absent elements are written too, and then overwritten, which spares a branch. Validity goes first for that.
          char* const data = next + 4 + count;
          storeUnaligned(next, count);
          for (uint32_t row = begin, at = 0; row < end; at += present[row++])
            next[4 + at] = static_cast<char>(valid[row]);
          for (uint32_t row = begin, at = 0; row < end; at += present[row++])
            storeUnaligned(data + at * sizeof(Element), valid[row] ? elements[row] : Element{});
          const size_t size = PackedWriter::sizeFor(count, type);
          lists[made++] = Text::of(next, size);
          next += size;
          continue;
        }
      }
      for (uint32_t row = begin; row < end; ++row)
        if (present[row]) valid[row] ? builder_.add(inputBytes(call, 0, row)) : builder_.addNull();
      if (last[end - 1]) lists[made++] = builder_.finish();
    }
    call.count = made;
  }

  ListBuilder builder_;
};
const RoutineKind<Gather> gather("packed.gather");

}  // namespace
}  // namespace morsel
