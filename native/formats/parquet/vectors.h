// Loops over up to a vector of values, whose width is 1, 4, 8 or 16 bytes. Arrays need 64 bytes of slack.
#pragma once

#include <cstddef>
#include <cstdint>

namespace morsel::parquet {

/// `out[row] = values[indexes[row]]`. A table of few entries is looked up in registers.
void gather(size_t width, const void* values, uint32_t valueCount, const uint32_t* indexes, uint32_t count, void* out);
/// Spreads values over the rows that are valid, and puts zeros in the others.
void expand(size_t width, const void* values, const uint8_t* valid, uint32_t count, void* out);
/// Replaces each level by whether it is `level`, and gives how many were.
uint32_t markEqual(uint8_t* levels, uint32_t count, uint8_t level);
uint32_t greatestOf(const uint32_t* values, uint32_t count);
/// Whether they are 0, 1, 2 and so on.
bool isSequence(const uint32_t* values, uint32_t count);
/// Puts values together whose bytes lie in streams, `stride` bytes apart.
void joinStreams(size_t width, const char* streams, size_t stride, uint32_t count, char* out);

}  // namespace morsel::parquet
