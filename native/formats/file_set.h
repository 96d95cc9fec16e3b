#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "formats/input_state.h"
#include "runtime/routine.h"

namespace morsel {

/// The files of one scan in one run, laid end to end in one range of units. No morsel spans two of them.
class FileSet : public State {
 public:
  struct Member {
    std::shared_ptr<FileState> state;
    /// The value of each output that comes after the format's own.
    Spec constants;
    uint64_t begin = 0;
    uint64_t units = 0;
    /// Not zero for a stream among several files. Its units are nominal: the task that gets the first reads it all, in
    /// steps of this size.
    uint64_t streamStep = 0;
    uint64_t unitsDone = 0;
    std::shared_ptr<void> pass;
  };

  /// Only before the run starts.
  void add(std::shared_ptr<FileState> state, Spec constants);

  Extent layOut(const RoutineEntry& routine, const Spec& options);
  Member& memberAt(uint64_t unit);
  /// Keeps the file's pass under way until all its units are done, even while no task has a routine for it.
  void holdPass(Member& member);
  void markDone(Member& member, uint64_t units);
  static uint64_t endOf(const Member& member) { return member.state->end_; }

  void pipelineEnded() override;

 private:
  std::vector<Member> members_;
  std::mutex mutex_;
};

/// Writes a value that a path gave to `count` rows of an output. A text goes on pointing into `value`.
void fillOutput(Call& call, size_t output, const Spec& value, uint32_t first, uint32_t count);

}  // namespace morsel
