#include "scheduler/pool.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/failure.h"

namespace morsel {
namespace {

using Clock = std::chrono::steady_clock;

/// Long enough to bridge the gap between two pipelines of a query without a sleep and a wake-up.
constexpr std::chrono::microseconds kSpinTime{60};
constexpr std::chrono::milliseconds kExitPatience{500};
/// Morsels under load are shorter, so no turn begins for this long only where every worker is in a long step.
constexpr std::chrono::milliseconds kStallTime{1};
constexpr size_t kMostSpares = 16;
/// Spares are numbered above any worker.
constexpr int kFirstSpare = 10000;
/// LLVM recurses deeply, and some systems give a thread only 512 KB.
constexpr size_t kStackBytes = size_t{8} << 20;

}  // namespace

/// A submitted job. Each of its lanes is ready, running, parked or done.
struct Pool::Entry {
  Entry(std::shared_ptr<Job> submitted, int lanes) : job(std::move(submitted)), ready(lanes), lastWorker(lanes) {
    std::iota(ready.begin(), ready.end(), 0);
    std::iota(lastWorker.begin(), lastWorker.end(), 0);
    // With room for every lane in both lists, workers never allocate.
    parked.reserve(lanes);
  }

  bool isActive() const { return running > 0 || !ready.empty(); }

  std::shared_ptr<Job> job;
  /// The longest wait comes first.
  std::vector<int> ready;
  std::vector<int> parked;
  std::vector<int> lastWorker;
  int running = 0;
  FairShare::Account account;
  std::atomic<uint64_t> wakes{0};
};

Pool& Pool::shared() {
  static Pool* const pool = [] {
    auto* created = new Pool(Topology::detect());
    std::atexit([] { shared().stopForExit(); });
    return created;
  }();
  return *pool;
}

Pool::Pool(Topology topology) : topology_(std::move(topology)) {}

Pool::~Pool() {
  stop();
  for (const Worker& worker : workers_) pthread_join(worker.thread, nullptr);
  for (const Worker& spare : spares_) pthread_join(spare.thread, nullptr);
}

void Pool::stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  laneReady_.notify_all();
  spareCalled_.notify_all();
}

/// Steps in flight may use static objects, which exit is about to destroy. A stuck step must not hang it, though.
void Pool::stopForExit() {
  stop();
  Lock lock(mutex_);
  for (const Worker& worker : workers_) pthread_detach(worker.thread);
  for (const Worker& spare : spares_) pthread_detach(spare.thread);
  workerStopped_.wait_for(lock, kExitPatience, [&] { return stoppedWorkers_ == workers_.size() + spares_.size(); });
}

void Pool::giveWay() const {
  if (activeJobs_ > 1) std::this_thread::yield();
}

int Pool::workerCount() const {
  const Lock lock(mutex_);
  return static_cast<int>(workers_.size());
}

void Pool::submit(std::shared_ptr<Job> job, int lanes) {
  if (lanes < 1) fail(ErrorCode::internal, "A job needs at least one lane");
  auto entry = std::make_unique<Entry>(std::move(job), lanes);
  Lock lock(mutex_);
  if (std::cmp_less(workers_.size(), lanes) && !stopping_) grow(lanes);
  entry->account = fairShare_.open();
  entries_.push_back(std::move(entry));
  ++activeJobs_;
  announce(lanes, lock);
}

void Pool::wake(const std::shared_ptr<Job>& job) {
  Lock lock(mutex_);
  const auto found =
      std::find_if(entries_.begin(), entries_.end(), [&](const auto& entry) { return entry->job == job; });
  if (found == entries_.end()) return;
  Entry& entry = **found;
  ++entry.wakes;
  const auto lanes = static_cast<int>(entry.parked.size());
  if (lanes == 0) return;
  if (!entry.isActive()) ++activeJobs_;
  entry.ready.insert(entry.ready.end(), entry.parked.begin(), entry.parked.end());
  entry.parked.clear();
  announce(lanes, lock);
}

/// Counts lanes that became ready, unlocks, and wakes a sleeper for each that no spinning worker will take.
void Pool::announce(int lanes, Lock& lock) {
  const int sleepersNeeded = std::min(lanes, (readyLanes_ += lanes) - spinningWorkers_);
  if (activeJobs_ > 1) callSpare();
  lock.unlock();
  for (int woken = 0; woken < sleepersNeeded; ++woken) laneReady_.notify_one();
}

/// Gives 0, or the number of an error.
int Pool::start(Worker& worker) {
  const auto run = [](void* argument) -> void* {
    const auto* started = static_cast<const Worker*>(argument);
#ifdef __linux__
    pthread_setname_np(pthread_self(), "morselvm");
#endif
    if (started->isSpare)
      started->pool->standBy(*started);
    else
      started->pool->work(*started);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const int error = pthread_create(&worker.thread, &attributes, run, &worker);
  pthread_attr_destroy(&attributes);
  return error;
}

void Pool::grow(int count) {
  const std::vector<int> placement = placeWorkers(topology_, count);
  for (auto index = static_cast<int>(workers_.size()); index < count; ++index) {
    const int error = start(workers_.emplace_back(Worker{this, index, placement[index], {}}));
    if (error == 0) continue;

    workers_.pop_back();
    // Any number of lanes can share the workers that did start.
    if (!workers_.empty()) return;
    fail(ErrorCode::limit, "Cannot start a worker thread: " + std::generic_category().message(error));
  }
}

void Pool::work(const Worker& worker) {
  for (const Topology::Node& node : topology_.nodes) {
    if (node.id == worker.node) bindThisThread(node);
  }
  Lock lock(mutex_);
  for (awaitReadyLane(lock); !stopping_; awaitReadyLane(lock)) serve(worker, lock);
  ++stoppedWorkers_;
  workerStopped_.notify_all();
}

void Pool::serve(const Worker& worker, Lock& lock) {
  Turn turn = takeTurn(worker);
  lock.unlock();
  const Step step = runTurn(turn, worker);
  lock.lock();
  endTurn(turn, step, lock);
}

/// Sees to it that a spare is watching, if one can be had.
void Pool::callSpare() {
  if (isWatched_ || stopping_) return;
  const int index = kFirstSpare + static_cast<int>(spares_.size());
  if (sleepingSpares_ > 0) {
    spareCalled_.notify_one();
  } else if (spares_.size() == kMostSpares) {
    return;
  } else if (start(spares_.emplace_back(Worker{this, index, workers_.front().node, {}, true})) != 0) {
    return spares_.pop_back();
  }
  isWatched_ = true;
  isSpareCalled_ = true;
}

/// Gives false once there are no jobs to get in each other's way.
bool Pool::awaitStall(Lock& lock) {
  while (activeJobs_ > 1 && !stopping_) {
    const uint64_t turns = fairShare_.turns();
    const bool wasWaiting = readyLanes_ > 0;
    lock.unlock();
    std::this_thread::sleep_for(kStallTime);
    lock.lock();
    if (wasWaiting && fairShare_.turns() == turns) return true;
  }
  return false;
}

void Pool::standBy(const Worker& spare) {
  Lock lock(mutex_);
  for (;;) {
    ++sleepingSpares_;
    spareCalled_.wait(lock, [&] { return isSpareCalled_ || stopping_; });
    --sleepingSpares_;
    if (stopping_) break;
    isSpareCalled_ = false;
    const bool isStalled = awaitStall(lock);
    isWatched_ = false;
    if (!isStalled) continue;
    callSpare();
    // It stands in until another thread takes a turn.
    for (uint64_t turns = fairShare_.turns(); turns == fairShare_.turns() && readyLanes_ > 0 && !stopping_; ++turns)
      serve(spare, lock);
    // The workers may have gone to sleep meanwhile.
    if (readyLanes_ > 0) laneReady_.notify_one();
    if (!isWatched_) isWatched_ = isSpareCalled_ = true;
  }
  ++stoppedWorkers_;
  workerStopped_.notify_all();
}

void Pool::awaitReadyLane(Lock& lock) {
  const auto isCalled = [&] { return readyLanes_ > 0 || stopping_; };
  if (isCalled()) return;

  ++spinningWorkers_;
  lock.unlock();
  const Clock::time_point deadline = Clock::now() + kSpinTime;
  // Waiting on the mutex could put the worker to sleep, so it only ever tries it. It yields because the thread that
  // will submit the next job may need this CPU.
  while (!(isCalled() && lock.try_lock()) && Clock::now() < deadline) std::this_thread::yield();
  if (!lock.owns_lock()) lock.lock();
  --spinningWorkers_;
  laneReady_.wait(lock, isCalled);
}

Pool::Turn Pool::takeTurn(const Worker& worker) {
  Entry* chosen = nullptr;
  for (const auto& entry : entries_) {
    if (entry->ready.empty()) continue;
    if (!chosen || fairShare_.precedes(entry->account, chosen->account)) chosen = entry.get();
  }

  // A lane's state is in the cache of the worker that last stepped it, and in the memory of that worker's node.
  const auto distance = [&](int lane) {
    const int last = chosen->lastWorker[lane];
    if (last == worker.index) return 0;
    return std::cmp_less(last, workers_.size()) && workers_[last].node == worker.node ? 1 : 2;
  };
  std::vector<int>& ready = chosen->ready;
  const auto position = fairShare_.favoursLongestWait()
                            ? ready.begin()
                            : std::min_element(ready.begin(), ready.end(),
                                               [&](int left, int right) { return distance(left) < distance(right); });
  const int lane = *position;
  ready.erase(position);
  --readyLanes_;
  ++chosen->running;
  chosen->lastWorker[lane] = worker.index;
  fairShare_.grantTurn(chosen->account);
  return {chosen, lane};
}

/// While no other lane waits for a worker there is nothing to decide, so the turn goes on without the mutex.
Step Pool::runTurn(Turn& turn, const Worker& worker) {
  const Clock::time_point start = Clock::now();
  Step step = Step::progressed;
  do {
    turn.wakes = turn.entry->wakes;
    step = turn.entry->job->step(turn.lane, {worker.index, worker.node, activeJobs_ - 1});
  } while (step == Step::progressed && readyLanes_ == 0 && !stopping_ && !worker.isSpare);
  turn.nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
  return step;
}

void Pool::endTurn(const Turn& turn, Step step, Lock& lock) {
  Entry& entry = *turn.entry;
  entry.account.servedNanoseconds += turn.nanoseconds;
  --entry.running;
  if (step == Step::blocked && entry.wakes == turn.wakes) {
    entry.parked.push_back(turn.lane);
  } else if (step != Step::done) {
    // Nobody need be woken: this worker takes a lane before it unlocks.
    entry.ready.push_back(turn.lane);
    ++readyLanes_;
  }
  if (entry.isActive()) return;
  --activeJobs_;
  if (entry.parked.empty()) finish(entry, lock);
}

void Pool::finish(const Entry& entry, Lock& lock) {
  std::shared_ptr<Job> job = entry.job;
  std::erase_if(entries_, [&](const auto& other) { return other.get() == &entry; });
  lock.unlock();
  job->finished();
  job.reset();
  lock.lock();
}

}  // namespace morsel
