#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace morsel {

/// Counts bytes against a limit, and against its parent's: a query's budget is a child of its database's.
/// Thread-safe.
class Budget {
 public:
  explicit Budget(size_t limit, std::shared_ptr<Budget> parent = nullptr);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  /// Fails with outOfMemory, and counts nothing, if this budget or an ancestor would pass its limit.
  void reserve(size_t bytes);
  void release(size_t bytes) noexcept;

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  size_t peak() const { return peak_.load(std::memory_order_relaxed); }
  size_t limit() const { return limit_.load(std::memory_order_relaxed); }
  /// The most that could be reserved now, given the ancestors too.
  size_t available() const;
  /// A limit below what is in use only refuses further reservations.
  void setLimit(size_t limit);

  /// What the budgets that have no parent could still reserve, together.
  static size_t unusedInProcess();

 private:
  std::atomic<size_t> limit_;
  std::atomic<size_t> used_{0};
  std::atomic<size_t> peak_{0};
  const std::shared_ptr<Budget> parent_;
};

using BudgetPtr = std::shared_ptr<Budget>;

}  // namespace morsel
