#include "scheduler/pool.h"

#include <functional>
#include <future>
#include <latch>
#include <numeric>
#include <thread>

#include "check.h"
#include "memory/buffer.h"
#include "scheduler/morsel_queue.h"

using namespace morsel;

namespace {

class TestJob final : public Job {
 public:
  using Body = std::function<Step(int lane, const WorkerContext&)>;

  explicit TestJob(Body body) : body_(std::move(body)) {}
  Step step(int lane, const WorkerContext& context) noexcept override { return body_(lane, context); }
  /// A second call would throw, and so end the driver.
  void finished() noexcept override { promise_.set_value(); }
  void await() const { future_.wait(); }

 private:
  Body body_;
  std::promise<void> promise_;
  std::future<void> future_ = promise_.get_future();
};

std::shared_ptr<TestJob> start(Pool& pool, int lanes, TestJob::Body body) {
  auto job = std::make_shared<TestJob>(std::move(body));
  pool.submit(job, lanes);
  return job;
}

Step doNothing(int, const WorkerContext&) { return Step::done; }

}  // namespace

TEST(poolGrowsToTheLargestJob) {
  Pool pool(Topology::detect());
  CHECK(pool.workerCount() == 0);
  for (const int lanes : {2, 5, 3}) start(pool, lanes, doNothing)->await();
  CHECK(pool.workerCount() == 5);
}

TEST(poolRunsAllLanesAtOnceOnTheirNodes) {
  Pool pool({{{0, {0}}, {3, {1}}}});
  for (int round = 0; round < 50; ++round) {
    std::latch everyLane(32);
    start(pool, 32, [&](int, const WorkerContext& context) {
      CHECK(context.node == (context.worker % 2 == 0 ? 0 : 3));
      everyLane.arrive_and_wait();
      return Step::done;
    })->await();
  }
}

TEST(poolFreesTheWorkerOfAParkedLane) {
  Pool pool(Topology::detect());
  std::atomic<int> steps = 0;
  const auto parked =
      start(pool, 1, [&](int, const WorkerContext&) { return ++steps == 1 ? Step::blocked : Step::done; });
  while (steps == 0) std::this_thread::yield();
  start(pool, 1, [](int, const WorkerContext& context) {
    CHECK(context.competingJobs == 0);
    return Step::done;
  })->await();
  CHECK(steps == 1 && pool.workerCount() == 1);
  pool.wake(parked);
  parked->await();
  pool.wake(parked);
  CHECK(steps == 2);
}

TEST(poolKeepsAWakeThatRacesWithBlocking) {
  Pool pool(Topology::detect());
  constexpr int kTickets = 5000;
  std::atomic<int> issued = 0;
  std::atomic<int> taken = 0;
  const auto job = start(pool, 4, [&](int, const WorkerContext&) {
    int seen = taken;
    if (seen == kTickets) return Step::done;
    if (seen == issued) {
      std::this_thread::yield();
      return Step::blocked;
    }
    taken.compare_exchange_strong(seen, seen + 1);
    return Step::progressed;
  });
  while (issued < kTickets) {
    ++issued;
    pool.wake(job);
    while (taken < issued) std::this_thread::yield();
  }
  pool.wake(job);
  job->await();
  CHECK(taken == kTickets);
}

TEST(poolFinishesAShortJobDuringAnEndlessOne) {
  Pool pool(Topology::detect());
  std::atomic<bool> cancelled = false;
  const auto endless =
      start(pool, 1, [&](int, const WorkerContext&) { return cancelled ? Step::done : Step::progressed; });
  int steps = 0;
  start(pool, 1, [&](int, const WorkerContext& context) {
    CHECK(context.competingJobs == 1);
    return ++steps == 100 ? Step::done : Step::progressed;
  })->await();
  cancelled = true;
  endless->await();
}

TEST(poolStandsInForWorkersThatAreHeldInLongSteps) {
  Pool pool(Topology::detect());
  for (int round = 0; round < 3; ++round) {
    std::latch released(1);
    std::latch everyHolder(4);
    std::vector<std::shared_ptr<TestJob>> holders(4);
    for (auto& holder : holders)
      holder = start(pool, 1, [&](int, const WorkerContext&) {
        everyHolder.count_down();
        released.wait();
        return Step::done;
      });
    everyHolder.wait();
    int steps = 0;
    start(pool, 1, [&](int, const WorkerContext&) { return ++steps == 100 ? Step::done : Step::progressed; })->await();
    released.count_down();
    for (const auto& holder : holders) holder->await();
  }
  CHECK(pool.workerCount() == 1);
}

TEST(poolSharesThirtyTwoWorkersAmongJobs) {
  constexpr int kLanes = 32;
  constexpr uint64_t kUnits = 100'000;
  Pool pool(Topology::detect());
  const auto database = std::make_shared<Budget>(SIZE_MAX);

  const auto sumInParallel = [&] {
    const auto budget = std::make_shared<Budget>(SIZE_MAX, database);
    MorselQueue queue({.units = kUnits, .granule = 16, .maximum = 128, .homes = {{0, 500, 0}, {500, kUnits, 1}}});
    // Not atomic: the sanitizer checks that the steps of a lane are ordered.
    std::vector<uint64_t> sums(kLanes);
    start(pool, kLanes, [&](int lane, const WorkerContext& context) {
      const auto morsel = queue.claim(context.node, {kLanes, context.competingJobs, budget->available()});
      if (!morsel) return Step::done;
      const Buffer scratch(budget, 64 << 10);
      const uint64_t count = morsel->end - morsel->begin;
      std::iota(scratch.as<uint64_t>(), scratch.as<uint64_t>() + count, morsel->begin);
      sums[lane] = std::accumulate(scratch.as<uint64_t>(), scratch.as<uint64_t>() + count, sums[lane]);
      queue.report(*morsel, count * 100);
      return Step::progressed;
    })->await();
    CHECK(std::accumulate(sums.begin(), sums.end(), uint64_t{0}) == kUnits * (kUnits - 1) / 2);
  };
  std::vector<std::thread> clients;
  for (int client = 0; client < 8; ++client) clients.emplace_back(sumInParallel);
  for (std::thread& client : clients) client.join();
  CHECK(pool.workerCount() == kLanes && database->used() == 0);
}

TEST(poolLetsTheProcessExitWithAStuckStep) {
  static std::atomic<bool> started = false;
  start(Pool::shared(), 2, [](int lane, const WorkerContext&) {
    if (lane == 0) return Step::progressed;
    started = true;
    std::this_thread::sleep_for(std::chrono::hours(1));
    return Step::done;
  });
  while (!started) std::this_thread::yield();
  CHECK(Pool::shared().workerCount() == 2);
}
