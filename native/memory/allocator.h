#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "memory/budget.h"

namespace morsel {

/// A standard allocator that counts against a budget.
template <class T>
class BudgetAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  /// Implicit, so that `BudgetVector<int> values(budget)` works.
  BudgetAllocator(BudgetPtr budget) noexcept : budget_(std::move(budget)) {}
  template <class U>
  BudgetAllocator(const BudgetAllocator<U>& other) noexcept : budget_(other.budget()) {}
  // There is no move: a container that was moved from must still be able to allocate.
  BudgetAllocator(const BudgetAllocator&) noexcept = default;
  BudgetAllocator& operator=(const BudgetAllocator&) noexcept = default;

  T* allocate(size_t count) {
    budget_->reserve(count * kElementBytes);
    try {
      return std::allocator<T>().allocate(count);
    } catch (...) {
      budget_->release(count * kElementBytes);
      throw;
    }
  }

  void deallocate(T* elements, size_t count) noexcept {
    std::allocator<T>().deallocate(elements, count);
    budget_->release(count * kElementBytes);
  }

  const BudgetPtr& budget() const noexcept { return budget_; }

  template <class U>
  bool operator==(const BudgetAllocator<U>& other) const noexcept {
    return budget_ == other.budget();
  }

 private:
  static constexpr size_t kElementBytes = sizeof(T);

  BudgetPtr budget_;
};

template <class T>
using BudgetVector = std::vector<T, BudgetAllocator<T>>;

}  // namespace morsel
