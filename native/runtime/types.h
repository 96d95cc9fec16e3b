#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace morsel {

using int128 = __int128;
using uint128 = unsigned __int128;

/** Rows in a full vector. Matches VECTOR_SIZE in src/bytecode/machine.ts. */
constexpr uint32_t kVectorSize = 2048;

/** In the order of STORAGE_TYPES in src/bytecode/machine.ts. Booleans are bytes holding 0 or 1. */
enum class Type : uint8_t { boolean, i8, i16, i32, i64, i128, f32, f64, str, ptr };

constexpr size_t widthOf(Type type) {
  constexpr uint8_t kWidths[] = {1, 1, 2, 4, 8, 16, 4, 8, 16, 8};
  return kWidths[static_cast<size_t>(type)];
}

/** Rows and file buffers are packed, so their fields may lie at any address. */
template <class T>
T loadUnaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
void storeUnaligned(void* address, const T& value) {
  std::memcpy(address, &value, sizeof(T));
}

}  // namespace morsel
