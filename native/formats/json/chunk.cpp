#include "formats/json/chunk.h"

#include "runtime/execution.h"
#include "runtime/text/utf8.h"

namespace morsel::json {
namespace {

/// How far past its morsel a task reads at first, to finish the last record.
constexpr uint64_t kFirstOverhang = 2048;

}  // namespace

Chunk::Chunk(const Rules& rules, uint64_t firstByte, Pass& pass, Execution& execution)
    : rules_(rules),
      firstByte_(firstByte),
      pass_(pass),
      execution_(execution),
      buffer_(execution.budget(), 2 * kPadding, Fill::zero) {}

void Chunk::begin(Morsel morsel) {
  morsel_ = morsel;
  phase_ = Phase::readingMorsel;
  ownSize_ = static_cast<uint32_t>(morsel.end - morsel.begin);
  size_ = 0;
  stop_.reset();
}

bool Chunk::load() {
  if (phase_ == Phase::readingMorsel && !readMorsel()) return false;
  if (phase_ == Phase::awaitingEntry && !awaitEntry()) return false;
  if (from_ < ownSize_ && !readLastRecord()) return false;
  pass_.input->discardBefore(firstByte_ + pass_.loaded.pass(morsel_));
  return true;
}

bool Chunk::readMorsel() {
  if (!readMore()) return false;
  ownSize_ = std::min(ownSize_, size_);
  passage_ = Passage::of({text(), ownSize_});
  if (pass_.ledger.publish(morsel_, passage_)) execution_.wake();
  phase_ = Phase::awaitingEntry;
  return true;
}

bool Chunk::awaitEntry() {
  const std::optional<Place> entry = pass_.ledger.takeEntry(morsel_);
  if (!entry) return false;
  atFrom_ = *entry;
  atTo_ = passage_.after(*entry);
  from_ = 0;
  to_ = ownSize_;
  seekBorder(atFrom_, from_, ownSize_);
  phase_ = Phase::readingLastRecord;
  return true;
}

bool Chunk::readLastRecord() {
  for (;;) {
    seekBorder(atTo_, to_, size_);
    if (to_ < size_ || stop_) return true;
    if (!readMore()) return false;
  }
}

bool Chunk::readMore() {
  // The margin is for the blanks around a record of the greatest length.
  const uint64_t longestOverhang = rules_.longestRecord + kFirstOverhang;
  const uint64_t overhang = std::min(size_ == 0 ? kFirstOverhang : uint64_t{size_ - ownSize_} * 4, longestOverhang);
  const size_t wanted = ownSize_ + overhang;
  if (buffer_.size() < wanted + 2 * kPadding) buffer_.resize(wanted + 2 * kPadding);
  const auto count = pass_.input->read(firstByte_ + morsel_.begin + size_, {text() + size_, wanted - size_});
  if (!count) return false;
  size_ += *count;
  if (overhang == longestOverhang) stop_ = Stretch::Ending::cut;
  if (size_ < wanted) stop_ = Stretch::Ending::input;
  return true;
}

void Chunk::seekBorder(Place& place, uint32_t& offset, uint32_t limit) const {
  const char* const bytes = text();
  const Framing framing = rules_.framing;
  Place moving = place;
  uint32_t at = offset;
  while (at < limit && !moving.isBorder(framing, bytes[at])) moving.step(bytes[at++]);
  place = moving;
  offset = at;
}

Stretch Chunk::stretch() const {
  const bool isWithin = from_ == ownSize_ || to_ < size_;
  return {
      .text = {text() + from_, to_ - from_},
      .start = atFrom_,
      .ending = isWithin ? Stretch::Ending::border : stop_.value_or(Stretch::Ending::border),
      .isAscii = passage_.isAscii && isAscii(std::string_view(text() + ownSize_, to_ - ownSize_)),
  };
}

std::optional<uint64_t> Chunk::inputEnd() const {
  return stop_ == Stretch::Ending::input ? std::optional(morsel_.begin + size_) : std::nullopt;
}

}  // namespace morsel::json
