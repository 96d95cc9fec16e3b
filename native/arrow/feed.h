#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "arrow/arrow_table.h"

namespace morsel {

/** The batches that JavaScript supplies to one pass over a feed, cut into numbered pieces. Thread-safe. */
class Supply : public State {
 public:
  /** `FeedEvent` in src/sources/feed.ts. */
  enum class Event : uint8_t { opened, wanted, drained, closed };

  struct Piece {
    std::shared_ptr<const ArrowTable> table;
    /** Rows of the table, all in one batch. */
    uint64_t begin = 0, end = 0;
  };

  Supply(Execution& execution, std::function<void(Event)> tell);

  /** Answers `wanted`. */
  void add(const std::shared_ptr<const ArrowTable>& table);
  /** Answers `wanted`. After a failure, tasks wait at the end, and `drained` says when they have all come to it. */
  void end(bool hasFailed);

  /** A piece with no table past the end, and nothing where the task must wait. It counts as in use until `putDown`. */
  std::optional<Piece> take(uint64_t number, Execution& execution);
  void putDown();
  void close();

 private:
  enum class Phase : uint8_t { idle, asked, ended, failed };

  void askIfShort();
  void wake() const;

  const std::weak_ptr<Execution> execution_;
  const std::function<void(Event)> tell_;
  std::mutex mutex_;
  Phase phase_ = Phase::asked;
  std::map<uint64_t, Piece> waiting_;
  uint64_t supplied_ = 0;
  size_t inUse_ = 0;
};

/** The state of the source 'feed.scan', whose tasks block until JavaScript supplies their rows. */
class Feed : public State {
 public:
  /** Called on any thread, with the number of a pass, and with its supply as it is opened. */
  using Listener = std::function<void(Supply::Event, uint64_t, std::shared_ptr<Supply>)>;

  explicit Feed(Listener listener) : listener_(std::move(listener)) {}

  /** The pass that is under way, or a new one. It closes when the last task lets go of it. */
  std::shared_ptr<Supply> join(Execution& execution);

 private:
  const Listener listener_;
  std::mutex mutex_;
  std::weak_ptr<Supply> current_;
  uint64_t passCount_ = 0;
};

}  // namespace morsel
