#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "scheduler/fair_share.h"
#include "scheduler/topology.h"

namespace morsel {

enum class Step : uint8_t {
  progressed,
  /// Parks the lane, and frees its worker, until the job is woken.
  blocked,
  /// The lane is never stepped again.
  done,
};

struct WorkerContext {
  int worker;
  int node;
  /// How many other jobs are running or waiting for a worker.
  int competingJobs;
};

/// Work that runs in several lanes at once.
class Job {
 public:
  virtual ~Job() = default;

  /// Does about one morsel. A lane is stepped by one worker at a time, and each step sees the writes of the last.
  virtual Step step(int lane, const WorkerContext& context) noexcept = 0;
  /// Runs once, on a worker, after every lane is done. It may submit jobs, this one included.
  virtual void finished() noexcept = 0;
};

/// Worker threads that jobs share step by step. Where long steps hold them all while lanes wait, spare threads stand
/// in. Thread-safe.
class Pool {
 public:
  /// The pool of the process. It is never destroyed, and does not keep the process alive.
  static Pool& shared();

  explicit Pool(Topology topology);
  /// Waits for the steps in flight, and drops unfinished jobs.
  ~Pool();

  /// Starts workers until there are as many as `lanes`.
  void submit(std::shared_ptr<Job> job, int lanes);

  /// Readies the job's parked lanes. A step in flight that goes on to block is retried, so no wake is lost.
  /// Does nothing if the job has finished.
  void wake(const std::shared_ptr<Job>& job);

  /// For a long step to call now and then. Spares outnumber the CPUs, and the system would make a short job or the JS
  /// thread wait out the whole time slice of each.
  void giveWay() const;

  const Topology& topology() const { return topology_; }
  int workerCount() const;

 private:
  struct Entry;
  struct Worker {
    Pool* pool;
    int index;
    int node;
    pthread_t thread;
    bool isSpare = false;
  };
  struct Turn {
    Entry* entry;
    int lane;
    /// The job's count of wakes from before the latest step.
    uint64_t wakes = 0;
    uint64_t nanoseconds = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  static int start(Worker& worker);
  void grow(int count);
  void work(const Worker& worker);
  void serve(const Worker& worker, Lock& lock);
  void callSpare();
  bool awaitStall(Lock& lock);
  void standBy(const Worker& spare);
  void awaitReadyLane(Lock& lock);
  Turn takeTurn(const Worker& worker);
  Step runTurn(Turn& turn, const Worker& worker);
  void endTurn(const Turn& turn, Step step, Lock& lock);
  void finish(const Entry& entry, Lock& lock);
  void announce(int lanes, Lock& lock);
  void stop();
  void stopForExit();

  const Topology topology_;
  mutable std::mutex mutex_;
  std::condition_variable laneReady_;
  std::condition_variable workerStopped_;
  std::condition_variable spareCalled_;
  std::deque<Worker> workers_;
  std::deque<Worker> spares_;
  /// Whether a spare is watching for a stall, or has been called to.
  bool isWatched_ = false;
  bool isSpareCalled_ = false;
  int sleepingSpares_ = 0;
  std::vector<std::unique_ptr<Entry>> entries_;
  FairShare fairShare_;
  int spinningWorkers_ = 0;
  size_t stoppedWorkers_ = 0;

  // Written under the mutex, and read without it between steps and while spinning.
  std::atomic<int> readyLanes_{0};
  std::atomic<int> activeJobs_{0};
  std::atomic<bool> stopping_{false};
};

}  // namespace morsel
