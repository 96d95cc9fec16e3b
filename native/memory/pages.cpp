#include "memory/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>

#ifdef __linux__
#include <numa.h>
#include <numaif.h>
#include <sched.h>
#endif

namespace morsel {
namespace {

size_t pageBytes() {
  static const auto bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

std::byte* alignDown(std::byte* address, size_t alignment) {
  return address - reinterpret_cast<uintptr_t>(address) % alignment;
}

std::byte* alignUp(std::byte* address, size_t alignment) { return alignDown(address + alignment - 1, alignment); }

}  // namespace

#ifdef __linux__

bool isNumaAvailable() {
  static const bool available = numa_available() >= 0;
  return available;
}

int nodeCount() {
  static const int count = isNumaAvailable() ? numa_max_node() + 1 : 1;
  return count;
}

int nodeOfThisThread() {
  unsigned node = 0;
  if (nodeCount() > 1) getcpu(nullptr, &node);
  return std::min(static_cast<int>(node), nodeCount() - 1);
}

/// Both requests are hints. The node is preferred, not required, so that a full node overflows to its neighbours.
static void advise(std::byte* start, size_t bytes, int node) {
  madvise(start, bytes, MADV_HUGEPAGE);
  constexpr int kMaximumNodes = 1024;
  constexpr int kWordBits = sizeof(unsigned long) * CHAR_BIT;
  if (nodeCount() == 1 || node >= kMaximumNodes) return;
  std::array<unsigned long, kMaximumNodes / kWordBits> mask{};
  mask[node / kWordBits] = 1UL << (node % kWordBits);
  mbind(start, bytes, MPOL_PREFERRED, mask.data(), kMaximumNodes + 1, 0);
}

#else

bool isNumaAvailable() { return false; }
int nodeCount() { return 1; }
int nodeOfThisThread() { return 0; }
static void advise(std::byte*, size_t, int) {}

#endif

std::byte* mapPages(size_t bytes, int node) noexcept {
  const size_t padded = bytes + kHugePageBytes;
  void* mapping = mmap(nullptr, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* first = static_cast<std::byte*>(mapping);
  std::byte* start = alignUp(first, kHugePageBytes);
  std::byte* end = alignUp(start + bytes, pageBytes());
  if (start != first) munmap(first, start - first);
  munmap(end, first + padded - end);
  advise(start, end - start, node);
  return start;
}

void unmapPages(std::byte* start, size_t bytes) noexcept { munmap(start, bytes); }

void discardPages(std::byte* start, size_t bytes) noexcept {
  std::byte* first = alignUp(start, pageBytes());
  std::byte* last = alignDown(start + bytes, pageBytes());
  // The call fails on pages that the process has locked.
  if (first >= last || madvise(first, last - first, MADV_DONTNEED) != 0) first = last = start;
  std::fill(start, first, std::byte{0});
  std::fill(last, start + bytes, std::byte{0});
}

}  // namespace morsel
