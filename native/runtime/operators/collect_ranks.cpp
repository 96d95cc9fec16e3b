// Finds the integers at given ranks in a Collection, by counting rather than comparing.

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/operators/collection.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

constexpr size_t kFewValues = 16;
constexpr int kMostDigitBits = 12;

using Stretches = std::span<const Collection::Stretch>;

template <class T>
struct Request {
  size_t rank;
  T* result;
};

template <class T, class Visit>
void visitValues(Stretches stretches, Visit visit) {
  for (const auto [elements, count] : stretches)
    for (const T value : std::span(reinterpret_cast<const T*>(elements), count)) visit(value);
}

/** Counts the values in equal parts of their range, and goes on in each part that holds a rank. Ranks must ascend. */
template <class T>
void findRanks(Stretches stretches, size_t count, std::span<Request<T>> requests, Arena& arena, const Call& call) {
  if (count <= kFewValues) {
    T sorted[kFewValues];
    T* end = sorted;
    visitValues<T>(stretches, [&](T value) { *end++ = value; });
    std::sort(sorted, end);
    for (const auto [rank, result] : requests) *result = sorted[rank];
    return;
  }
  call.spend(4 * count);
  T min = std::numeric_limits<T>::max();
  T max = std::numeric_limits<T>::min();
  visitValues<T>(stretches, [&](T value) {
    min = std::min(min, value);
    max = std::max(max, value);
  });
  const auto distance = [min](T value) { return static_cast<uint64_t>(value) - static_cast<uint64_t>(min); };
  const int digitBits = std::min(static_cast<int>(std::bit_width(count)) - 1, kMostDigitBits);
  const int shift = std::max(static_cast<int>(std::bit_width(distance(max))) - digitBits, 0);
  size_t counts[size_t{1} << kMostDigitBits];
  std::fill_n(counts, (distance(max) >> shift) + 1, 0);
  visitValues<T>(stretches, [&](T value) { ++counts[distance(value) >> shift]; });

  for (size_t digit = 0, before = 0; !requests.empty(); before += counts[digit++]) {
    size_t inside = 0;
    for (; inside < requests.size() && requests[inside].rank < before + counts[digit]; ++inside) {
      requests[inside].rank -= before;
      *requests[inside].result = static_cast<T>(static_cast<uint64_t>(min) + digit);
    }
    const auto own = std::exchange(requests, requests.subspan(inside)).first(inside);
    if (inside == 0 || shift == 0) continue;
    const Collection::Stretch part{arena.allocate((counts[digit] + 1) * sizeof(T), alignof(T)), counts[digit]};
    T* next = reinterpret_cast<T*>(const_cast<std::byte*>(part.elements));
    visitValues<T>(stretches, [&](T value) {
      *next = value;
      next += distance(value) >> shift == digit;
    });
    findRanks({&part, 1}, part.count, own, arena, call);
  }
}

/** Input 0 is a Collection of `i32` or `i64`. Each further input is a rank from 0, and has an output for its value. */
class SelectRanks : public Routine {
 public:
  explicit SelectRanks(Call& call) : stretches_(call.budget()), pending_(call.budget()), parts_(call.budget()) {}

  Flow run(Call& call) override {
    return call.outputType(0) == Type::i32 ? select<int32_t>(call) : select<int64_t>(call);
  }

 private:
  template <class T>
  Flow select(const Call& call) {
    std::vector<Request<T>> requests(call.outputCount());
    for (size_t output = 0; output < requests.size(); ++output) std::fill_n(call.output<T>(output), call.count, 0);
    for (uint32_t row = 0; row < call.count; ++row) {
      if (call.guard() && !call.guard()[row]) continue;
      const auto count = static_cast<int64_t>(call.input<Collection>(0)[row].list(sizeof(T), stretches_, pending_));
      if (count == 0) continue;
      for (size_t output = 0; output < requests.size(); ++output) {
        const int64_t rank = std::clamp<int64_t>(call.input<int64_t>(output + 1)[row], 0, count - 1);
        requests[output] = {static_cast<size_t>(rank), call.output<T>(output) + row};
      }
      std::ranges::sort(requests, {}, &Request<T>::rank);
      parts_.reset();
      findRanks<T>(stretches_, count, requests, parts_, call);
    }
    return Flow::next;
  }

  BudgetVector<Collection::Stretch> stretches_;
  BudgetVector<Collection> pending_;
  Arena parts_;
};

const RoutineKind<SelectRanks> selectRanks("collect.select");

}  // namespace
}  // namespace morsel
