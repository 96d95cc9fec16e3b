// Sums over the pairs of elements of two lists of floats, from which distances follow.

#include <array>

#include "runtime/nested/elements.h"

namespace morsel {
namespace {

void requireVectors(const Packed& left, const Packed& right) {
  if (left.count() != right.count())
    fail(ErrorCode::input, "The lists must have one length, and these have " + std::to_string(left.count()) + " and " +
                               std::to_string(right.count()) + " elements");
  const auto isWhole = [](const Packed& list) {
    if (list.count() > 8) return std::memchr(list.validity(), 0, list.count()) == nullptr;
    return std::all_of(list.validity(), list.validity() + list.count(), std::identity());
  };
  if (!isWhole(left) || !isWhole(right)) fail(ErrorCode::input, "The lists must not hold NULL");
}

/** Sums each of `terms(left, right)`. The lanes are fixed, so that every CPU rounds alike. */
template <class Float, class Terms>
auto sumTerms(const char* left, const char* right, size_t count, Terms terms) {
  using Lanes [[gnu::vector_size(16)]] = Float;
  constexpr size_t kStep = 2 * sizeof(Lanes);
  const size_t size = count * sizeof(Float);
  const auto add = [&]<class T, size_t Count>(std::array<T, Count>& sums, size_t at) {
    const auto added = terms(loadUnaligned<T>(left + at), loadUnaligned<T>(right + at));
#pragma GCC unroll 4
    for (size_t term = 0; term < Count; ++term) sums[term] += added[term];
  };
  decltype(terms(Float{}, Float{})) sums{};
  size_t at = 0;
  if (size >= kStep) {
    decltype(terms(Lanes{}, Lanes{})) even{}, odd{};
    for (; at + kStep <= size; at += kStep) {
      add(even, at);
      add(odd, at + sizeof(Lanes));
    }
    for (size_t term = 0; term < sums.size(); ++term)
      for (size_t lane = 0; lane < sizeof(Lanes) / sizeof(Float); ++lane)
        sums[term] += even[term][lane] + odd[term][lane];
  }
  for (; at < size; at += sizeof(Float)) add(sums, at);
  return sums;
}

const char* widened(const Packed& floats, BudgetVector<double>& doubles) {
  doubles.resize(floats.count());
  const char* const elements = floats.fixedElements();
  for (size_t index = 0; double& wide : doubles) wide = loadUnaligned<float>(elements + index++ * sizeof(float));
  return reinterpret_cast<const char*>(doubles.data());
}

/** With the option `widens`, the first lists are of `f32` and the second of `f64`. */
template <class Float, class Terms>
void sumRows(Call& call, Terms terms) {
  const bool widens = call.options()["widens"].flag();
  BudgetVector<double> doubles(call.budget());
  for (size_t output = 0; output < call.outputCount(); ++output) std::fill_n(call.output<Float>(output), call.count, 0);
  forEachRow(call, [&](uint32_t row) {
    const Packed left = packedInput(call, 0, row);
    const Packed right = packedInput(call, 1, row);
    requireVectors(left, right);
    const char* const elements = widens ? widened(left, doubles) : left.fixedElements();
    for (size_t output = 0; const Float sum : sumTerms<Float>(elements, right.fixedElements(), left.count(), terms))
      call.output<Float>(output++)[row] = sum;
  });
}

template <auto terms>
void sumPairs(Call& call) {
  call.outputType(0) == Type::f32 ? sumRows<float>(call, terms) : sumRows<double>(call, terms);
}

const VectorFunction products("list.products", sumPairs<[](auto a, auto b) { return std::array{a * b}; }>);
const VectorFunction productsAndSquares("list.products_and_squares",
                                        sumPairs<[](auto a, auto b) { return std::array{a * b, a * a, b * b}; }>);
const VectorFunction squaredDifferences("list.squared_differences",
                                        sumPairs<[](auto a, auto b) { return std::array{(a - b) * (a - b)}; }>);

}  // namespace
}  // namespace morsel
