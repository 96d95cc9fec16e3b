#pragma once

#include <string_view>

#include "runtime/routine.h"

namespace morsel {

/** Builds one text after another in a call's scratch memory, where their lengths are not known beforehand. */
class TextWriter {
 public:
  explicit TextWriter(Call& call) : call_(call) {}

  /** Room for that many more bytes, and 16 of slack. It may move what was written since the last `finish`. */
  char* reserve(size_t bytes) {
    if (bytes >= static_cast<size_t>(limit_ - next_)) [[unlikely]]
      grow(bytes);
    return next_;
  }
  /** Keeps the reserved bytes up to `end`. */
  void advance(char* end) { next_ = end; }

  void append(char byte) { *reserve(1) = byte, ++next_; }
  void append(std::string_view bytes) { next_ = std::copy(bytes.begin(), bytes.end(), reserve(bytes.size())); }
  void append(const Text& text) {
    if (!text.isInline()) return append(text.view());
    std::memcpy(reserve(text.size()), text.data(), Text::kInlineCapacity);
    next_ += text.size();
  }
  void repeat(std::string_view bytes, size_t times) {
    size_t total = 0;
    if (__builtin_mul_overflow(bytes.size(), times, &total)) total = SIZE_MAX;
    if (total == 0) return;
    char* const first = reserve(total);
    std::memcpy(first, bytes.data(), bytes.size());
    for (size_t done = bytes.size(); done < total; done *= 2)
      std::memcpy(first + done, first, std::min(done, total - done));
    next_ += total;
  }

  /** What was written since the last `finish`. */
  std::string_view written() const { return {start_, next_}; }

  std::string_view finishBytes() { return {std::exchange(start_, next_), next_}; }
  Text finish() { return Text::of(finishBytes()); }
  Text finish(char* end) {
    advance(end);
    return finish();
  }

 private:
  static constexpr size_t kSlack = 16;
  static constexpr size_t kBlockBytes = 16 << 10;
  static constexpr size_t kLargestSpare = size_t{1} << 30;

  [[gnu::noinline]] void grow(size_t bytes) {
    const std::string_view kept = written();
    const size_t needed = kept.size() + std::min(bytes, SIZE_MAX / 2) + kSlack;
    const size_t capacity = std::max(needed, std::clamp(kept.size() * 2, kBlockBytes, kLargestSpare));
    start_ = call_.allocateText(capacity);
    next_ = std::copy(kept.begin(), kept.end(), start_);
    limit_ = start_ + capacity - kSlack;
  }

  Call& call_;
  char* start_ = nullptr;
  char* next_ = nullptr;
  char* limit_ = nullptr;
};

/** `mapRows` for a function that makes texts, and is given a writer before its inputs. */
template <class... In, class Compute>
void writeRows(Call& call, Compute compute) {
  TextWriter writer(call);
  mapRows<Text, In...>(call, [&](const In&... inputs) { return compute(writer, inputs...); });
}

}  // namespace morsel
