#pragma once

#include "formats/parquet/leaf.h"

namespace morsel::parquet {

/// Turns up to a vector of stored values into the engine's, and checks them against the leaf's range. Gives `stored`
/// where nothing changes, and otherwise `out`. Neither need be aligned.
const void* convert(const Leaf& leaf, const void* stored, uint32_t count, void* out);

}  // namespace morsel::parquet
