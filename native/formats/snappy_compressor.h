#pragma once

#include <cstddef>
#include <span>

namespace morsel {

/// Writes a raw Snappy block, and gives its size. `target` has the room that `compressedBound` asks for.
size_t compressSnappy(std::span<const char> source, char* target);

}  // namespace morsel
