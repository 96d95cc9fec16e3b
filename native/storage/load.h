#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "runtime/state.h"
#include "storage/text_coder.h"
#include "storage/version.h"

namespace morsel::storage {

/// The segments made of an unbroken range of the input, in the sequence numbers of its morsels.
struct Stretch {
  void append(const Stretch& next);

  uint64_t begin = 0;
  uint64_t end = 0;
  std::vector<SegmentPtr> segments;
  size_t weight = 0;
};

/// The rows that one run writes to a table. Its tasks hand them in stretch by stretch, in any order. Thread-safe.
class Load : public State {
 public:
  Load(const Spec& spec, const BudgetPtr& /*budget*/) : replaces_(spec["replaces"].flag()) {}

  /// Each task calls this first, with the version on which the run started.
  void open(const Version& target);
  const Schema& schema() const { return *schema_; }
  std::span<const std::unique_ptr<TextCoder>> coders() const { return coders_; }

  /// Small stretches wait for their neighbours, and the task that brings them to a segment's worth merges them.
  void add(Stretch stretch);
  /// Merges what is still waiting, so that the JS thread need not.
  void mergeWaiting();

  /// What the table `current` becomes, once every task has finished.
  static std::shared_ptr<Version> stage(const std::shared_ptr<const Load>& load, const Version& current);
  /// Makes the load's dictionary entries last, as those of the version that it staged.
  void commit(const Version& version) const;

 private:
  /// Takes a stretch's waiting neighbours into it. Gives whether it is still small, and so now waits itself.
  bool join(Stretch& stretch);
  void mergeSegments(Stretch& stretch) const;

  const bool replaces_;
  std::mutex mutex_;
  SchemaPtr schema_;
  std::vector<std::unique_ptr<TextCoder>> coders_;
  /// Both are keyed by `begin`.
  std::map<uint64_t, Stretch> settled_;
  std::map<uint64_t, Stretch> waiting_;
};

}  // namespace morsel::storage
