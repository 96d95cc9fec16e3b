// Functions that put texts together.
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

template <class T>
std::vector<const T*> inputsOf(const Call& call, size_t first, size_t stride) {
  std::vector<const T*> inputs;
  for (size_t index = first; index < call.inputCount(); index += stride) inputs.push_back(call.input<T>(index));
  return inputs;
}

/**
 * Sets output 0 to what `write(writer, row)` wrote. The views are made in a second pass, because reading bytes back
 * straight after several stores would stall.
 */
template <class Write>
void joinRows(Call& call, Write write) {
  TextWriter writer(call);
  Text* results = call.output<Text>(0);
  const uint8_t* guard = call.guard();
  const uint32_t count = call.count;
  for (uint32_t row = 0; row < count; ++row) {
    writer.reserve(0);
    if (!guard || guard[row]) write(writer, row);
    const std::string_view bytes = writer.finishBytes();
    results[row] = {bytes.size(), reinterpret_cast<uint64_t>(bytes.data())};
  }
  for (Text* result = results; result != results + count; ++result) {
    *result = Text::ofPadded(reinterpret_cast<const char*>(result->tail), result->size());
  }
}

const VectorFunction concatenate("text.concat", [](Call& call) {
  const auto parts = inputsOf<Text>(call, 0, 1);
  joinRows(call, [&](TextWriter& writer, uint32_t row) {
    for (const Text* part : parts) writer.append(part[row]);
  });
});

/** Inputs: the separator, then each part followed by whether it is present. */
const VectorFunction join("text.join", [](Call& call) {
  const Text* separators = call.input<Text>(0);
  const auto parts = inputsOf<Text>(call, 1, 2);
  const auto present = inputsOf<bool>(call, 2, 2);
  joinRows(call, [&](TextWriter& writer, uint32_t row) {
    bool started = false;
    for (size_t index = 0; index < parts.size(); ++index) {
      if (!present[index][row]) continue;
      if (std::exchange(started, true)) writer.append(separators[row]);
      writer.append(parts[index][row]);
    }
  });
});

const VectorFunction repeat("text.repeat", [](Call& call) {
  writeRows<Text, int64_t>(call, [](TextWriter& writer, const Text& text, int64_t times) {
    writer.repeat(text.view(), std::max<int64_t>(times, 0));
    return writer.finish();
  });
});

template <bool AtStart>
void pad(Call& call) {
  writeRows<Text, int64_t, Text>(call, [](TextWriter& writer, const Text& text, int64_t width, const Text& fill) {
    const size_t wanted = std::max<int64_t>(width, 0);
    const size_t present = countCharacters(text);
    if (present >= wanted) return Text::of(text.data(), skipCharacters(text.view(), 0, wanted));
    const size_t period = countCharacters(fill);
    if (period == 0) fail(ErrorCode::input, "A text cannot be padded with the empty text");
    if (!AtStart) writer.append(text);
    writer.repeat(fill.view(), (wanted - present) / period);
    if (period > 1) writer.append(fill.view().substr(0, skipCharacters(fill.view(), 0, (wanted - present) % period)));
    if (AtStart) writer.append(text);
    return writer.finish();
  });
}

const VectorFunction padStart("text.pad_start", pad<true>);
const VectorFunction padEnd("text.pad_end", pad<false>);

const VectorFunction fromCodePoint("text.from_code_point", [](Call& call) {
  mapRows<Text, int32_t>(call, [](int32_t codePoint) {
    if (!utf8proc_codepoint_valid(codePoint))
      fail(ErrorCode::input, std::to_string(codePoint) + " is not the code of a Unicode character");
    char bytes[Text::kInlineCapacity] = {};
    return Text::ofPadded(bytes, putCodePoint(bytes, codePoint) - bytes);
  });
});

/** Fails with the message of the first row that counts. */
const VectorFunction raise("text.raise", [](Call& call) {
  const ErrorCode code = call.options()["isConstraint"].flag() ? ErrorCode::constraint : ErrorCode::input;
  for (uint32_t row = 0; row < call.count; ++row) {
    if (!call.guard() || call.guard()[row]) fail(code, std::string(call.input<Text>(0)[row].view()));
  }
});

}  // namespace
}  // namespace morsel
