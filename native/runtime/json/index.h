#pragma once

#include <cstdint>

namespace morsel::json {

/// Lists the offset of each quote, backslash and control character. It works in blocks of up to 64 bytes, so it may
/// read that far past `size`, and write as many entries past `size`.
void indexStops(const char* text, uint32_t size, uint32_t* stops);

}  // namespace morsel::json
