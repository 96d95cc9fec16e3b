#pragma once

#include <string_view>

#include "runtime/nested/elements.h"

namespace morsel::json {

void printString(ByteRun& output, std::string_view text);
void printFloat(ByteRun& output, double value);
/// Prints a value that the scanner has passed, without spaces, and with numbers and escapes in one spelling.
void printValue(ByteRun& output, std::string_view value, ByteRun& scratch);

}  // namespace morsel::json
