#pragma once

#include <string>
#include <string_view>

#include "runtime/routine.h"

namespace morsel {

/** A value in quotes for a message, cut short where it is long, with bytes that would not print as `\xNN`. */
std::string quoteValue(std::string_view value);

/** Fails with CONVERSION, and names the value and the call's `target` option. */
[[noreturn]] void failConversion(const Call& call, std::string_view value);

/**
 * Fills output 0 by `bool parse(std::string_view, Out&)` from input 0. A value that does not parse is an error, unless
 * the call has a second output, which then says which rows parsed.
 */
template <class Out, class Parse>
void parseRows(Call& call, Parse parse) {
  const Text* texts = call.input<Text>(0);
  const uint8_t* guard = call.guard();
  Out* values = call.output<Out>(0);
  uint8_t* parsed = call.outputCount() > 1 ? call.output<uint8_t>(1) : nullptr;
  for (uint32_t row = 0, count = call.count; row < count; ++row) {
    Out value{};
    const bool counts = !guard || guard[row];
    if (counts) call.spend(texts[row].size());
    const bool succeeded = counts && parse(texts[row].view(), value);
    values[row] = succeeded ? value : Out{};
    if (parsed)
      parsed[row] = succeeded;
    else if (counts && !succeeded)
      failConversion(call, texts[row].view());
  }
}

}  // namespace morsel
