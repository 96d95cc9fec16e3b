#pragma once

#include <span>

namespace morsel {

/// As `decompressBlock`. Snappy's own decoder finds one element at a time, and would be half of a Parquet scan.
[[nodiscard]] bool decompressSnappy(std::span<const char> source, std::span<char> target);

}  // namespace morsel
