#pragma once

#include <cstddef>

namespace morsel {

constexpr size_t kHugePageBytes = size_t{2} << 20;

/// Whether the system lets this process ask about NUMA nodes and place memory on them.
bool isNumaAvailable();

/// One more than the highest node number; 1 where NUMA is unavailable.
int nodeCount();

/// The node of the CPU that the calling thread is running on.
int nodeOfThisThread();

/// Maps zeroed memory that starts on a huge page and prefers `node`. Returns null if the system refuses.
std::byte* mapPages(size_t bytes, int node) noexcept;
void unmapPages(std::byte* start, size_t bytes) noexcept;

#ifdef __linux__
constexpr bool kDiscardingZeroes = true;
#else
constexpr bool kDiscardingZeroes = false;
#endif

/// Returns the whole pages inside a range to the system. The range stays mapped, and is zero if `kDiscardingZeroes`.
void discardPages(std::byte* start, size_t bytes) noexcept;

}  // namespace morsel
