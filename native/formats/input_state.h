#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "formats/input_origin.h"
#include "runtime/state.h"

namespace morsel {

/// One file as one run sees it. Every format's state derives from it.
///
/// The format's routine is written as the source of a single file. Where there are several, a task builds the routine
/// anew for each file that it comes to, and gives it morsels in that file's own units, which are claimed in order. The
/// extent's granule must be the same for all files. A run holds a state for each file, so a state keeps nothing large
/// or open: that belongs to its pass.
class FileState : public State {
 public:
  explicit FileState(const Spec& originSpec) : origin(originSpec) {}

  /// What the tasks of one pass over the file share, such as its Input. `create` gives a shared_ptr to a new one, if
  /// none is under way. Call it as the routine is built, and keep the result as long as the routine.
  template <class Pass, class Create>
  std::shared_ptr<Pass> join(Create create) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void> pass = pass_.lock();
    if (!pass) {
      pass_ = pass = std::shared_ptr<Pass>(create());
      end_ = UINT64_MAX;
    }
    return std::static_pointer_cast<Pass>(pass);
  }

  /// Says that the file has no units at or past `end`. It takes the place of `Execution::truncateInput`.
  void endAt(Execution& execution, uint64_t end);

  Origin origin;

 private:
  friend class FileSet;

  std::mutex mutex_;
  std::weak_ptr<void> pass_;
  std::atomic<uint64_t> end_ = UINT64_MAX;
  bool isOneOfMany_ = false;
};

}  // namespace morsel
