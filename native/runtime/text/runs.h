#pragma once

#include "runtime/routine.h"

namespace morsel {

/** Rows of a vector that share a pattern. The first of them is let through by the guard. */
struct Run {
  uint32_t begin;
  uint32_t end;
  const uint8_t* guard;

  /** Sets each row of the run to `compute(row)`, or to zero where the guard is false. */
  template <class Out, class Compute>
  void fill(Out* output, Compute compute) const {
    const auto [first, last, counts] = *this;
    for (uint32_t row = first; row < last; ++row) output[row] = !counts || counts[row] ? compute(row) : Out{};
  }
};

/**
 * Splits a vector into runs in which two text inputs stay the same, so that a pattern is prepared once for the run:
 * usually for the whole vector. `handle(run)` fills output 0, which is zero between runs.
 */
template <class Out, class Handle>
void forEachRun(Call& call, size_t patternInput, size_t optionsInput, Handle handle) {
  const uint8_t* guard = call.guard();
  const auto runEnd = [](const Text* texts, uint32_t begin, uint32_t limit) {
    const Text first = texts[begin];
    uint32_t end = begin + 1;
    while (end < limit && ((texts[end].head ^ first.head) | (texts[end].tail ^ first.tail)) == 0) ++end;
    return end;
  };
  uint32_t patternEnd = 0;
  for (uint32_t begin = 0; begin < call.count;) {
    if (guard && !guard[begin]) {
      call.output<Out>(0)[begin++] = Out{};
      continue;
    }
    if (patternEnd <= begin) patternEnd = runEnd(call.input<Text>(patternInput), begin, call.count);
    const bool hasOptions = optionsInput != patternInput && optionsInput < call.inputCount();
    const uint32_t end = hasOptions ? runEnd(call.input<Text>(optionsInput), begin, patternEnd) : patternEnd;
    handle(Run{begin, end, guard});
    begin = end;
  }
}

/** A row of an input that the call may lack. */
inline std::string_view optionalText(const Call& call, size_t input, uint32_t row) {
  return input < call.inputCount() ? call.input<Text>(input)[row].view() : std::string_view();
}

/** Patterns are compiled outside the memory budget, so their size is bounded. */
inline void checkPatternSize(std::string_view pattern) {
  if (pattern.size() > size_t{1} << 20) fail(ErrorCode::limit, "A pattern is longer than the limit of 1 MB");
}

}  // namespace morsel
