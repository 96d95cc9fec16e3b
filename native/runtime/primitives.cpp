#include "runtime/primitives.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "runtime/execution.h"
#include "runtime/failure.h"
#include "runtime/text.h"

namespace morsel {
namespace {

using Boolean = uint8_t;
using Address = uintptr_t;

template <class T>
constexpr bool kIsFloat = std::is_floating_point_v<T>;
template <class T>
using Unsigned = std::conditional_t<sizeof(T) == 16, uint128, uint64_t>;

template <class T>
constexpr Type typeOf() {
  if (std::is_same_v<T, Boolean>) return Type::boolean;
  if (std::is_same_v<T, Address>) return Type::ptr;
  if (std::is_same_v<T, Text>) return Type::str;
  if (kIsFloat<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  return static_cast<Type>(static_cast<int>(Type::i8) + std::countr_zero(sizeof(T)));
}

[[noreturn]] void noPrimitive() { fail(ErrorCode::internal, "An instruction has no primitive for its type"); }

/** Calls `visit` with a zero of whichever of the types `type` names. */
template <class... Types, class Visitor>
void withType(Type type, Visitor visit) {
  if (!((typeOf<Types>() == type && (visit(Types{}), true)) || ...)) noPrimitive();
}
template <class Visitor>
void withAnyType(Type type, Visitor visit) {
  withType<Boolean, int32_t, int64_t, int128, float, double, Text, Address>(type, visit);
}
template <class Visitor>
void withOrderedType(Type type, Visitor visit) {
  withType<Boolean, int32_t, int64_t, int128, float, double, Text>(type, visit);
}
template <class Visitor>
void withNumberType(Type type, Visitor visit) {
  withType<int32_t, int64_t, int128, float, double>(type, visit);
}
template <class Visitor>
void withBitsType(Type type, Visitor visit) {
  withType<Boolean, int32_t, int64_t, int128>(type, visit);
}

/** Calls `visit` with zeros of the instruction's type and of its storage type. */
template <class Visitor>
void withStorage(const Instruction& instruction, Visitor visit) {
  if (instruction.storage() == instruction.type())
    return withAnyType(instruction.type(), [&](auto zero) { visit(zero, zero); });
  withType<int32_t, int64_t, int128>(instruction.type(), [&](auto zero) {
    withType<int8_t, int16_t, int32_t, int64_t>(instruction.storage(), [&](auto stored) { visit(zero, stored); });
  });
}

// What opcodes do to one value.

template <class T>
bool isLess(const T& left, const T& right) {
  if constexpr (std::is_same_v<T, Text>)
    return compare(left, right) < 0;
  else if constexpr (kIsFloat<T>)
    return !std::isnan(left) && !(left >= right);
  else
    return left < right;
}

constexpr auto kLess = [](auto left, auto right) -> Boolean { return isLess(left, right); };
constexpr auto kEqual = [](auto left, auto right) -> Boolean { return left == right; };
constexpr auto kMin = []<class T>(T left, T right) { return isLess(right, left) ? right : left; };
constexpr auto kMax = []<class T>(T left, T right) { return isLess(left, right) ? right : left; };
constexpr auto kAnd = []<class T>(T left, T right) -> T { return left & right; };
constexpr auto kOr = []<class T>(T left, T right) -> T { return left | right; };
constexpr auto kXor = []<class T>(T left, T right) -> T { return left ^ right; };
constexpr auto kAdd = []<class T>(T left, T right) -> T {
  if constexpr (kIsFloat<T>)
    return left + right;
  else
    return static_cast<Unsigned<T>>(left) + static_cast<Unsigned<T>>(right);
};
constexpr auto kDivide = []<class T>(T left, T right) -> T {
  if (right == -1) return -static_cast<Unsigned<T>>(left);
  return right == 0 ? 0 : left / right;
};
constexpr auto kRemainder = []<class T>(T left, T right) -> T { return right == 0 || right == -1 ? 0 : left % right; };
constexpr auto kAddOverflows = []<class T>(T left, T right) -> Boolean {
  return __builtin_add_overflow(left, right, &left);
};
constexpr auto kSubtractOverflows = []<class T>(T left, T right) -> Boolean {
  return __builtin_sub_overflow(left, right, &left);
};
constexpr auto kMultiplyOverflows = []<class T>(T left, T right) -> Boolean {
  return __builtin_mul_overflow(left, right, &left);
};

template <class To, class From>
To converted(From value) {
  if constexpr (kIsFloat<From> && !kIsFloat<To>) {
    constexpr auto kLimit = Unsigned<To>{1} << (sizeof(To) * 8 - 1);
    if (std::isnan(value)) return 0;
    if (value >= static_cast<From>(kLimit)) return static_cast<To>(kLimit - 1);
    if (value <= -static_cast<From>(kLimit)) return static_cast<To>(kLimit);
  }
  return static_cast<To>(value);
}

template <class T, class Stored>
T loadAs(Address address) {
  const auto stored = loadUnaligned<Stored>(reinterpret_cast<const void*>(address));
  if constexpr (std::is_same_v<T, Boolean>)
    return stored != 0;
  else
    return static_cast<T>(stored);
}

// Loops over a vector.

template <class Function>
void generate(const Primitive& primitive, Function valueAt) {
  auto* __restrict output = primitive.output<decltype(valueAt(0))>();
  for (size_t row = 0, count = primitive.count; row < count; ++row) output[row] = valueAt(row);
}

template <class T, class Function>
void unary(const Primitive& primitive, Function function) {
  generate(primitive, [=, values = primitive.input<T>(0)](size_t row) { return function(values[row]); });
}

template <class Left, class Right = Left, class Function>
void binary(const Primitive& primitive, Function function) {
  const Left* left = primitive.input<Left>(0);
  const Right* right = primitive.input<Right>(1);
  generate(primitive, [=](size_t row) { return function(left[row], right[row]); });
}

template <class... Types, class Function>
void binaryOn(const Primitive& primitive, Function function) {
  withType<Types...>(primitive.instruction.type(), [&]<class T>(T) { binary<T>(primitive, function); });
}

template <class Function>
void shift(const Primitive& primitive, Function function) {
  binary<int128, int32_t>(primitive, [=](int128 value, int32_t distance) { return function(value, distance & 127); });
}

void broadcast(const Primitive& primitive, const void* source) {
  withAnyType(primitive.instruction.type(), [&]<class T>(T) {
    std::fill_n(primitive.output<T>(), primitive.count, loadAs<T, T>(reinterpret_cast<Address>(source)));
  });
}

void column(const Primitive& primitive) {
  const auto start = reinterpret_cast<Address>(primitive.slots[primitive.instruction.immediates[0]]);
  withStorage(primitive.instruction, [&]<class T, class Stored>(T, Stored) {
    generate(primitive, [=](size_t row) { return loadAs<T, Stored>(start + row * sizeof(Stored)); });
  });
}

void address(const Primitive& primitive) {
  const auto stride = static_cast<Address>(primitive.instruction.immediates[0]);
  withType<int32_t, int64_t>(primitive.operand(1).resultType(), [&]<class Index>(Index) {
    binary<Address, Index>(primitive, [=](Address base, Index index) -> Address { return base + index * stride; });
  });
}

void load(const Primitive& primitive) {
  const int32_t offset = primitive.instruction.immediates[0];
  withStorage(primitive.instruction, [&]<class T, class Stored>(T, Stored) {
    unary<Address>(primitive, [=](Address address) { return loadAs<T, Stored>(address + offset); });
  });
}

void store(const Primitive& primitive) {
  const int32_t offset = primitive.instruction.immediates[0];
  const auto* addresses = primitive.input<Address>(0);
  const auto* guard = primitive.input<Boolean>(2);
  withStorage(primitive.instruction, [&]<class T, class Stored>(T, Stored) {
    const T* values = primitive.input<T>(1);
    for (size_t row = 0, count = primitive.count; row < count; ++row)
      if (guard[row])
        storeUnaligned(reinterpret_cast<void*>(addresses[row] + offset), static_cast<Stored>(values[row]));
  });
}

/** A visitor for `withType` that runs an update. */
template <class Function>
auto update(const Primitive& primitive, Function combine) {
  return [&primitive, combine]<class T>(T zero) {
    const int32_t offset = primitive.instruction.immediates[0];
    const auto* addresses = primitive.input<Address>(0);
    const T* values = primitive.input<T>(1);
    const auto* guard = primitive.input<Boolean>(2);
    T* output = primitive.output<T>();
    for (size_t row = 0, count = primitive.count; row < count; ++row) {
      T before = zero;
      if (guard[row]) {
        before = loadAs<T, T>(addresses[row] + offset);
        storeUnaligned<T>(reinterpret_cast<void*>(addresses[row] + offset), combine(before, values[row]));
      }
      if (output) output[row] = before;
    }
  };
}

void convert(const Primitive& primitive) {
  withType<Boolean, int32_t, int64_t, int128, float, double>(primitive.operand(0).resultType(), [&]<class From>(From) {
    withNumberType(primitive.instruction.type(), [&]<class To>(To) {
      if constexpr (sizeof(From) == 16 || sizeof(To) == 16 || std::is_same_v<To, float>)
        unary<From>(primitive, [](From value) { return converted<To>(value); });
      else
        noPrimitive();
    });
  });
}

int32_t countOnes(uint128 value) {
  return std::popcount(static_cast<uint64_t>(value)) + std::popcount(static_cast<uint64_t>(value >> 64));
}

}  // namespace

void runPrimitive(const Primitive& primitive) {
  const Instruction& instruction = primitive.instruction;
  const Type type = instruction.type();
  const int32_t immediate = instruction.immediates[0];
  // clang-format off
  switch (instruction.opcode) {
  case Opcode::read: return;
  case Opcode::constant: return broadcast(primitive, instruction.constant.data());
  case Opcode::argument:
    return broadcast(primitive, static_cast<std::byte*>(primitive.slots[0]) + immediate * Execution::kArgumentWidth);
  case Opcode::base: return broadcast(primitive, primitive.slots + immediate);
  case Opcode::column: return column(primitive);
  case Opcode::address: return address(primitive);
  case Opcode::load:
  case Opcode::peek: return load(primitive);
  case Opcode::store: return store(primitive);
  case Opcode::updateAdd: return withNumberType(type, update(primitive, kAdd));
  case Opcode::updateMultiply: return withType<double>(type, update(primitive, std::multiplies<>()));
  case Opcode::updateMin: return withOrderedType(type, update(primitive, kMin));
  case Opcode::updateMax: return withOrderedType(type, update(primitive, kMax));
  case Opcode::updateAnd: return withBitsType(type, update(primitive, kAnd));
  case Opcode::updateOr: return withBitsType(type, update(primitive, kOr));
  case Opcode::updateXor: return withBitsType(type, update(primitive, kXor));

  case Opcode::add: return binaryOn<int128>(primitive, kAdd);
  case Opcode::subtract: return binary<uint128>(primitive, std::minus<>());
  case Opcode::multiply: return binary<uint128>(primitive, std::multiplies<>());
  case Opcode::divide: return binaryOn<int64_t, int128>(primitive, kDivide);
  case Opcode::remainder: return binaryOn<int64_t, int128>(primitive, kRemainder);
  case Opcode::addOverflows: return binaryOn<int128>(primitive, kAddOverflows);
  case Opcode::subtractOverflows: return binaryOn<int128>(primitive, kSubtractOverflows);
  case Opcode::multiplyOverflows: return binaryOn<int64_t, int128>(primitive, kMultiplyOverflows);
  case Opcode::bitAnd: return binaryOn<int128>(primitive, kAnd);
  case Opcode::bitOr: return binaryOn<int128>(primitive, kOr);
  case Opcode::bitXor: return binaryOn<int128>(primitive, kXor);
  case Opcode::bitNot: return unary<int128>(primitive, std::bit_not<>());
  case Opcode::shiftLeft: return shift(primitive, [](uint128 value, int distance) { return value << distance; });
  case Opcode::shiftRight: return shift(primitive, [](int128 value, int distance) { return value >> distance; });
  case Opcode::shiftRightUnsigned:
    return shift(primitive, [](uint128 value, int distance) { return value >> distance; });
  case Opcode::countOnes: return unary<uint128>(primitive, countOnes);
  case Opcode::equal: return binaryOn<int128, Text>(primitive, kEqual);
  case Opcode::less: return binaryOn<int128, Text>(primitive, kLess);
  case Opcode::min: return binaryOn<int128, Text>(primitive, kMin);
  case Opcode::max: return binaryOn<int128, Text>(primitive, kMax);
  case Opcode::convert: return convert(primitive);
  default: noPrimitive();
  }
  // clang-format on
}

}  // namespace morsel
