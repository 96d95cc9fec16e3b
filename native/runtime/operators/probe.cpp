#include "runtime/operators/probe.h"

namespace morsel {

Probe::Probe(Call& call, size_t rowWidth)
    : firstMatchSettles_(call.options()["firstMatchSettles"].flag()),
      padsInPlace_(call.options()["padsInPlace"].flag()),
      zeros_(call.budget(), rowWidth, Fill::zero) {
  const Spec& tail = call.options()["tail"];
  if (tail.isNull()) return;
  tail_ = tail.text() == "unmatched" ? Tail::unmatched : tail.text() == "matched" ? Tail::matched : Tail::all;
  call.setSlot(0, matched_.data());
}

const uint8_t* Probe::eligibleRows(const Call& call) {
  const auto* possible = call.input<uint8_t>(call.inputCount() - 1);
  const uint8_t* guard = call.guard();
  if (!guard) return possible;
  for (uint32_t row = 0, count = call.count; row < count; ++row) eligible_[row] = possible[row] & guard[row];
  return eligible_.data();
}

Flow Probe::run(Call& call) {
  if (!call.resumed) {
    if (tail_ != Tail::none) std::memset(matched_.data(), 0, call.count);
    start(call, eligibleRows(call));
    pairing_ = true;
  }
  Pairs pairs{call.output<int32_t>(0), call.output<std::byte*>(1)};
  const bool givesTail = !pairing_;
  if (givesTail)
    giveTail(call, pairs);
  else
    pairing_ = fill(call, pairs);
  call.count = pairs.count;
  if (call.outputCount() > 2) {
    auto* isPartner = call.output<uint8_t>(2);
    const std::byte* padding = zeros();
    for (uint32_t row = 0; row < pairs.count; ++row) isPartner[row] = pairs.rows[row] != padding;
  }
  return pairing_ || (tail_ != Tail::none && !givesTail) ? Flow::more : Flow::next;
}

void Probe::giveTail(const Call& call, Pairs& pairs) const {
  const uint8_t* guard = call.guard();
  for (uint32_t row = 0; row < call.count; ++row) {
    pairs.positions[pairs.count] = static_cast<int32_t>(row);
    pairs.rows[pairs.count] = zeros();
    pairs.count += (!guard || guard[row]) && (tail_ == Tail::all || (matched_[row] != 0) == (tail_ == Tail::matched));
  }
}

}  // namespace morsel
