#pragma once

#include <mutex>
#include <vector>

#include "runtime/operators/filled_array.h"
#include "runtime/operators/sorted_rows.h"

namespace morsel {

/** Sorted rows, and the arrays that the option `array` names. Each has `perRow` entries for a row, and two spare. */
class Window : public SortedRows {
 public:
  Window(const Spec& spec, const BudgetPtr& budget)
      : SortedRows(spec, budget), specs_(spec["arrays"].items()), arrays_(specs_.size()) {}

  template <class T>
  T* array(const Spec& index) {
    const std::lock_guard lock(mutex_);
    Buffer& array = arrays_.at(index.size());
    const Spec& spec = specs_[index.size()];
    if (!array.data()) array = filledArray(budget(), spec["initial"].text(), count() * spec["perRow"].size() + 2);
    return array.as<T>();
  }

 private:
  const std::vector<Spec>& specs_;
  std::vector<Buffer> arrays_;
};

}  // namespace morsel
