#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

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

  /// Takes from the parent ahead of need, as far as it has room, so that others cannot take the next `bytes`. What is
  /// released stays claimed too, until `dropClaim`.
  void claim(size_t bytes) noexcept;
  void dropClaim() noexcept;

  /// What the budgets that have no parent could still reserve, together.
  static size_t unusedInProcess();

 private:
  /// Under the mutex, these have the parent count the greater of `needed` and `claimed`: more than before, or less.
  void charge(size_t needed, size_t claimed);
  void refund(size_t needed, size_t claimed) noexcept;

  std::atomic<size_t> limit_;
  std::atomic<size_t> used_{0};
  std::atomic<size_t> peak_{0};
  const std::shared_ptr<Budget> parent_;
  mutable std::mutex mutex_;
  size_t needed_ = 0;
  size_t claimed_ = 0;
};

using BudgetPtr = std::shared_ptr<Budget>;

}  // namespace morsel
