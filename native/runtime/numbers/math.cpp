// The arithmetic that has no core opcode.
#include <bit>
#include <cmath>

#include "runtime/routine.h"

namespace morsel {
namespace {

template <double (*Function)(double)>
void unary(Call& call) {
  mapRows<double, double>(call, Function);
}
template <double (*Function)(double, double)>
void binary(Call& call) {
  mapRows<double, double, double>(call, Function);
}

/** The C library's `lgamma` writes to a global. */
double logGamma(double value) {
  int sign = 0;
  return lgamma_r(value, &sign);
}

double power(double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); }

const VectorFunction floatFunctions[] = {
    {"math.acos", unary<std::acos>},
    {"math.acosh", unary<std::acosh>},
    {"math.asin", unary<std::asin>},
    {"math.asinh", unary<std::asinh>},
    {"math.atan", unary<std::atan>},
    {"math.atan2", binary<std::atan2>},
    {"math.atanh", unary<std::atanh>},
    {"math.cbrt", unary<std::cbrt>},
    {"math.cos", unary<std::cos>},
    {"math.cosh", unary<std::cosh>},
    {"math.exp", unary<std::exp>},
    {"math.gamma", unary<std::tgamma>},
    {"math.lgamma", unary<logGamma>},
    {"math.ln", unary<std::log>},
    {"math.log10", unary<std::log10>},
    {"math.log2", unary<std::log2>},
    {"math.nextafter", binary<std::nextafter>},
    {"math.pow", binary<power>},
    {"math.sin", unary<std::sin>},
    {"math.sinh", unary<std::sinh>},
    {"math.tan", unary<std::tan>},
    {"math.tanh", unary<std::tanh>},
};

/** Stein's algorithm, whose loop has neither a division nor a branch to mispredict. */
uint64_t divisorOfWords(uint64_t left, uint64_t right) {
  // One division saves a round of the loop for every two bits by which the numbers differ in size.
  if (left < right) std::swap(left, right);
  if (right != 0) left %= right;
  if (left == 0 || right == 0) return left | right;
  const int twos = std::countr_zero(left | right);
  left >>= std::countr_zero(left);
  right >>= std::countr_zero(right);
  while (left != right) {
    const int zeros = __builtin_ctzll(left - right);
    const uint64_t smaller = std::min(left, right);
    const uint64_t larger = left ^ right ^ smaller;
    right = (larger - smaller) >> zeros;
    left = smaller;
  }
  return left << twos;
}

template <class Integer>
Integer greatestDivisor(Integer first, Integer second) {
  const auto magnitude = [](int128 value) {
    return value < 0 ? -static_cast<uint128>(value) : static_cast<uint128>(value);
  };
  uint128 left = magnitude(first);
  uint128 right = magnitude(second);
  while ((left | right) >> 64 != 0) {
    if (right == 0) return static_cast<Integer>(left);
    left = std::exchange(right, left % right);
  }
  return static_cast<Integer>(divisorOfWords(static_cast<uint64_t>(left), static_cast<uint64_t>(right)));
}

/** The result wraps to the least integer where it is one above the greatest. */
const VectorFunction gcd("math.gcd", [](Call& call) {
  if (call.outputType(0) == Type::i64)
    mapRows<int64_t, int64_t, int64_t>(call, greatestDivisor<int64_t>);
  else
    mapRows<int128, int128, int128>(call, greatestDivisor<int128>);
});

/** Item `index` of the integers in the call's options, or zero where there is none. */
const VectorFunction lookUp("math.look_up", [](Call& call) {
  const std::vector<Spec>& table = call.options().items();
  mapRows<int128, uint32_t>(call, [&](uint32_t index) { return index < table.size() ? table[index].wide() : 0; });
});

}  // namespace
}  // namespace morsel
