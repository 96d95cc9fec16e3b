// The source 'files.scan'. It runs the source that its option `fileRoutine` names on one file after another. Its last
// `fileConstants` outputs hold what is the same in every row of a file.

#include <algorithm>
#include <optional>

#include "formats/file_set.h"
#include "runtime/execution.h"

namespace morsel {
namespace {

const RoutineEntry& formatRoutine(const Spec& options) { return findRoutine(options["fileRoutine"].text()); }

/// The site of the call as the format declared it.
CallSite formatSite(const Call& call) {
  for (const Pipeline& pipeline : call.execution().program().pipelines) {
    if (&pipeline.calls.front().options != &call.options()) continue;
    CallSite site = pipeline.calls.front();
    site.routine = &formatRoutine(site.options);
    site.outputs.resize(site.outputs.size() - site.options["fileConstants"].size());
    return site;
  }
  fail(ErrorCode::internal, "A scan of files must be a pipeline's source");
}

class FileScan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& options) {
    return static_cast<FileSet*>(state)->layOut(formatRoutine(options), options);
  }

  explicit FileScan(Call& call) : files_(call.state<FileSet>()), site_(formatSite(call)) {}

  Flow run(Call& call) override {
    if (!isInMorsel_) beginMorsel(call);
    if (isStepOver_) nextStep(call);
    call.count = 0;
    if (!isInStep_) return Flow::next;

    inner_->count = 1;
    inner_->scratch().reset();
    const Flow flow = inFile(call, [&] { return routine_->run(*inner_); });
    if (flow == Flow::blocked) return flow;
    inner_->resumed = flow == Flow::more;
    call.count = inner_->count;
    size_t output = site_.outputs.size();
    for (const Spec& constant : member_->constants.items()) fillOutput(call, output++, constant, 0, call.count);
    isStepOver_ = flow == Flow::next && member_->streamStep > 0;
    return isStepOver_ ? Flow::more : flow;
  }

  void endMorsel(Call& call) override {
    endStep(call);
    isInMorsel_ = false;
    if (unitsOwned_ > 0) files_.markDone(*member_, unitsOwned_);
  }

  void finish(Call& call) override { leaveFile(call); }

 private:
  /// Lets the format's routine see its own morsel, where the rest of the pipeline sees the set's.
  template <class Work>
  std::invoke_result_t<Work> inFile(Call& call, Work work) {
    struct Restore {
      Morsel& place;
      Morsel outer;
      ~Restore() { place = outer; }
    } const restore{call.task().morsel, std::exchange(call.task().morsel, step_)};
    return work();
  }

  void beginMorsel(Call& call) {
    isInMorsel_ = true;
    FileSet::Member& member = files_.memberAt(call.morsel().begin);
    Morsel step{call.morsel().begin - member.begin, std::min(call.morsel().end - member.begin, member.units)};
    unitsOwned_ = step.end - step.begin;
    if (member.streamStep > 0) {
      unitsOwned_ = step.begin == 0 ? member.units : 0;
      step.end = member.streamStep;
    }
    if (unitsOwned_ == 0) return;
    if (&member != member_) leaveFile(call);
    beginStep(step);
    if (&member != member_) enterFile(call, member);
    inner_->resumed = false;
  }

  void beginStep(Morsel step) {
    step_ = step;
    isInStep_ = true;
  }

  void nextStep(Call& call) {
    endStep(call);
    if (step_.end < FileSet::endOf(*member_)) beginStep({step_.end, step_.end + member_->streamStep});
  }

  void endStep(Call& call) {
    isStepOver_ = false;
    if (std::exchange(isInStep_, false)) inFile(call, [&] { routine_->endMorsel(*inner_); });
  }

  void enterFile(Call& call, FileSet::Member& member) {
    member_ = &member;
    inner_.emplace(call.task(), site_, member.state.get());
    routine_ = inFile(call, [&] { return site_.routine->create(*inner_); });
    files_.holdPass(member);
  }

  void leaveFile(Call& call) {
    if (routine_) inFile(call, [&] { routine_->finish(*inner_); });
    routine_.reset();
  }

  FileSet& files_;
  const CallSite site_;
  FileSet::Member* member_ = nullptr;
  std::optional<Call> inner_;
  std::unique_ptr<Routine> routine_;

  /// The format's morsel.
  Morsel step_{};
  uint64_t unitsOwned_ = 0;
  bool isInMorsel_ = false;
  bool isInStep_ = false;
  /// The step has yielded its last vector, which later stages may still be using.
  bool isStepOver_ = false;
};

const RoutineKind<FileScan> kind("files.scan");

}  // namespace
}  // namespace morsel
