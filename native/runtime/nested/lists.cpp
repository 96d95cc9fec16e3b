// Lists that are made from other lists, and sums of them. The `type` option is that of the elements.

#include <cmath>

#include "runtime/nested/elements.h"

namespace morsel {
namespace {

Type elementType(const Call& call) { return call.options()["type"].type(); }

const VectorFunction concat("list.concat", [](Call& call) {
  buildLists(call, elementType(call), [&](ListBuilder& joined, uint32_t row) {
    for (size_t input = 0; input < call.inputCount(); ++input) {
      const Packed list = packedInput(call, input, row);
      joined.addRange(list, 0, list.count());
    }
  });
});

const VectorFunction flatten("list.flatten", [](Call& call) {
  buildLists(call, elementType(call), [&](ListBuilder& joined, uint32_t row) {
    const Packed lists = packedInput(call, 0, row);
    for (uint32_t index = 0; index < lists.count(); ++index) {
      const Packed list(lists.element(index, Type::str));
      joined.addRange(list, 0, list.count());
    }
  });
});

/** The elements from one place up to another, by a step. A negative step starts from the end of that range. */
const VectorFunction slice("list.slice", [](Call& call) {
  buildLists(call, elementType(call), [&](ListBuilder& part, uint32_t row) {
    const Packed list = packedInput(call, 0, row);
    const int64_t count = list.count();
    const int64_t begin = std::clamp<int64_t>(call.input<int64_t>(1)[row], 0, count);
    const int64_t end = std::clamp<int64_t>(call.input<int64_t>(2)[row], 0, count);
    const int64_t step = std::clamp<int64_t>(call.input<int64_t>(3)[row], -count, count);
    if (step == 1) return part.addRange(list, begin, end);
    for (int64_t index = step > 0 ? begin : end - 1; step != 0 && index >= begin && index < end; index += step)
      part.add(list, index);
  });
});

/** Empty where the struct or its field is NULL. */
std::string_view fixedField(const Packed& structs, uint32_t index, uint32_t field) {
  const Packed fields(structs.element(index, Type::str));
  return field < fields.count() ? fields.element(field, Type::str) : std::string_view();
}

/** One field of each struct in a list. */
const VectorFunction field("list.field", [](Call& call) {
  const uint32_t field = call.options()["field"].size();
  if (const Type type = elementType(call); type != Type::str) {
    return withWord(type, [&]<class Word>(Word) {
      mapRows<Text, Text>(call, [&](const Text& value) {
        const Packed list(value.view());
        if (list.count() == 0) return Text{};
        const size_t size = PackedWriter::sizeFor(list.count(), type);
        char* const values = call.allocateText(size);
        storeUnaligned(values, list.count());
        for (uint32_t index = 0; index < list.count(); ++index) {
          const std::string_view bytes = fixedField(list, index, field);
          values[4 + index] = static_cast<char>(!bytes.empty());
          storeUnaligned(values + 4 + list.count() + index * sizeof(Word),
                         bytes.empty() ? 0 : loadUnaligned<Word>(bytes.data()));
        }
        return Text::of(values, size);
      });
    });
  }
  buildLists(call, Type::str, [&](ListBuilder& values, uint32_t row) {
    const Packed list = packedInput(call, 0, row);
    for (uint32_t index = 0; index < list.count(); ++index) {
      const Packed fields(list.element(index, Type::str));
      if (field < fields.count() && fields.valid(field))
        values.add(fields.element(field, Type::str));
      else
        values.addNull();
    }
  });
});

/** Pairs the elements of two lists as structs, up to the end of the shorter. */
const VectorFunction zip("list.zip", [](Call& call) {
  const Type firstType = call.options()["first"].type();
  const Type secondType = call.options()["second"].type();
  const size_t pairHead = PackedWriter::sizeFor(2, Type::str);
  mapRows<Text, Text, Text>(call, [=, &call](const Text& firstBytes, const Text& secondBytes) {
    const Packed firsts(firstBytes.view());
    const Packed seconds(secondBytes.view());
    const uint32_t count = std::min(firsts.count(), seconds.count());
    if (count == 0) return Text{};
    char* const list = call.allocateText(
        PackedWriter::sizeFor(count, Type::str, count * pairHead + firstBytes.size() + secondBytes.size()));
    storeUnaligned(list, count);
    char* const pairs = list + PackedWriter::sizeFor(count, Type::str);
    char* next = pairs;
    for (uint32_t index = 0; index < count; ++index) {
      const auto first = firsts.valid(index) ? firsts.element(index, firstType) : std::string_view();
      const auto second = seconds.valid(index) ? seconds.element(index, secondType) : std::string_view();
      storeUnaligned(next, uint32_t{2});
      next[4] = static_cast<char>(firsts.valid(index));
      next[5] = static_cast<char>(seconds.valid(index));
      storeUnaligned(next + 6, static_cast<uint32_t>(first.size()));
      storeUnaligned(next + 10, static_cast<uint32_t>(first.size() + second.size()));
      copyBytes(next + pairHead, first);
      copyBytes(next + pairHead + first.size(), second);
      next += pairHead + first.size() + second.size();
      list[4 + index] = 1;
      storeUnaligned(list + 4 + count + size_t{index} * 4, static_cast<uint32_t>(next - pairs));
    }
    return Text::of(list, next - list);
  });
});

const VectorFunction countValid("list.count_valid", [](Call& call) {
  mapRows<int64_t, Text>(call, [](const Text& value) {
    const Packed list(value.view());
    return std::count(list.validity(), list.validity() + list.count(), 1);
  });
});

template <class Sum, class Element>
void sumRows(Call& call) {
  mapRows<Sum, Text>(call, [](const Text& value) {
    const Packed list(value.view());
    Sum sum = 0;
    for (uint32_t index = 0; index < list.count(); ++index) {
      const auto element = loadUnaligned<Element>(list.fixedElements() + index * sizeof(Element));
      if constexpr (!std::is_same_v<Element, int128>)
        sum += element;
      else if (__builtin_add_overflow(sum, element, &sum))
        fail(ErrorCode::overflow, "The sum of a list does not fit in 128 bits. Cast it to DOUBLE[]");
    }
    return sum;
  });
}

/** An `f64` for floats, and an `i128` for integers. NULL elements are zeros. */
const VectorFunction sum("list.sum", [](Call& call) {
  switch (elementType(call)) {
    case Type::f32:
      return sumRows<double, float>(call);
    case Type::f64:
      return sumRows<double, double>(call);
    case Type::i32:
      return sumRows<int128, int32_t>(call);
    case Type::i64:
      return sumRows<int128, int64_t>(call);
    default:
      return sumRows<int128, int128>(call);
  }
});

double distance(double from, double to) { return std::abs(from - to); }
int128 distance(int128 from, int128 to) {
  int128 difference = 0;
  if (__builtin_sub_overflow(std::max(from, to), std::min(from, to), &difference))
    fail(ErrorCode::overflow, "The distance between two values does not fit in 128 bits. Cast them to DOUBLE");
  return difference;
}

template <class Number>
void measureRows(Call& call, Type type) {
  buildLists(call, type, [&](ListBuilder& result, uint32_t row) {
    const Packed list = packedInput(call, 0, row);
    for (uint32_t index = 0; index < list.count(); ++index) {
      const Number away = distance(loadUnaligned<Number>(list.element(index, type).data()), call.input<Number>(1)[row]);
      result.add({reinterpret_cast<const char*>(&away), sizeof away});
    }
  });
}

/** The distance of each element from a centre, for lists of `f64` or `i128` without NULLs. */
const VectorFunction distances("list.distances", [](Call& call) {
  call.inputType(1) == Type::f64 ? measureRows<double>(call, Type::f64) : measureRows<int128>(call, Type::i128);
});

}  // namespace
}  // namespace morsel
