#pragma once

#include <cstddef>
#include <cstdint>

#include "memory/budget.h"

namespace morsel {

enum class Fill : uint8_t { any, zero };

/// Owned bytes that count against a budget. They are aligned to 64 bytes and followed by 64 bytes of slack, which
/// SIMD code may read and write. Large buffers lie on the NUMA node of the thread that made them.
class Buffer {
 public:
  static constexpr size_t kAlignment = 64;
  static constexpr size_t kSlack = 64;

  /// Holds nothing and has no budget, so it cannot be resized.
  Buffer() = default;
  Buffer(BudgetPtr budget, size_t bytes, Fill fill = Fill::any);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  std::byte* data() const { return data_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }
  size_t size() const { return size_; }
  int node() const { return node_; }

  /// Keeps the contents, which may move; bytes that are added follow the buffer's Fill. If it fails, nothing changes.
  void resize(size_t bytes);

 private:
  void swap(Buffer& other) noexcept;

  BudgetPtr budget_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
  int node_ = 0;
  Fill fill_ = Fill::any;
};

}  // namespace morsel
