#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "memory/buffer.h"

namespace morsel {

/** Where bytes that were set aside lie. Any thread may read them. */
class Medium {
 public:
  Medium() = default;
  Medium(const Medium&) = delete;
  Medium& operator=(const Medium&) = delete;
  virtual ~Medium() = default;

  virtual void read(uint64_t offset, size_t bytes, std::byte* target) const = 0;
};

class MemoryMedium : public Medium {
 public:
  MemoryMedium(const BudgetPtr& budget, const std::byte* source, size_t bytes);
  void read(uint64_t offset, size_t bytes, std::byte* target) const override;

 private:
  Buffer bytes_;
};

/** A file without a name, which only its owner can open and which ends with its descriptor, however the process ends.
 */
class TemporaryFile : public Medium {
 public:
  explicit TemporaryFile(std::string directory);
  ~TemporaryFile() override;

  /** Gives the offset of the bytes. Safe on any thread. */
  uint64_t append(const std::byte* source, size_t bytes);
  void read(uint64_t offset, size_t bytes, std::byte* target) const override;

 private:
  [[noreturn]] void failTo(const char* action, int error) const;

  std::string directory_;
  int descriptor_;
  std::atomic<uint64_t> size_ = 0;
};

}  // namespace morsel
