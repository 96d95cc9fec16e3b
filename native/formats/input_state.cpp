#include "formats/input_state.h"

#include <algorithm>

#include "runtime/execution.h"

namespace morsel {

void FileState::endAt(Execution& execution, uint64_t end) {
  {
    const std::lock_guard lock(mutex_);
    end_ = std::min(end_.load(), end);
  }
  if (!isOneOfMany_) execution.truncateInput(end);
}

}  // namespace morsel
