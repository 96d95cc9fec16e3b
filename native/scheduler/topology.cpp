#include "scheduler/topology.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <thread>
#include <utility>

#include "memory/pages.h"

#ifdef __linux__
#include <numa.h>
#include <sched.h>
#include <unistd.h>
#endif

namespace morsel {
namespace {

std::vector<int> everyCpu() {
  std::vector<int> cpus(std::max(1U, std::thread::hardware_concurrency()));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

#ifdef __linux__

/// As many CPUs as Linux can be built for; one cpu_set_t holds only 1,024.
constexpr int kMaximumCpus = 8192;
using CpuMask = cpu_set_t[kMaximumCpus / CPU_SETSIZE];

std::vector<int> allowedCpus() {
  CpuMask mask{};
  if (sched_getaffinity(getpid(), sizeof(mask), mask) != 0) return everyCpu();
  std::vector<int> cpus;
  for (int cpu = 0; cpu < kMaximumCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(mask), mask)) cpus.push_back(cpu);
  }
  return cpus;
}

int nodeOfCpu(int cpu) { return nodeCount() > 1 ? std::max(0, numa_node_of_cpu(cpu)) : 0; }

void allowCpus(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof(mask), mask);
  sched_setaffinity(0, sizeof(mask), mask);
}

#else

std::vector<int> allowedCpus() { return everyCpu(); }
int nodeOfCpu(int) { return 0; }
void allowCpus(const std::vector<int>&) {}

#endif

}  // namespace

Topology Topology::detect() {
  std::map<int, std::vector<int>> cpusByNode;
  for (const int cpu : allowedCpus()) cpusByNode[nodeOfCpu(cpu)].push_back(cpu);
  Topology topology;
  for (auto& [id, cpus] : cpusByNode) topology.nodes.push_back({id, std::move(cpus)});
  return topology;
}

int Topology::cpuCount() const {
  size_t count = 0;
  for (const Node& node : nodes) count += node.cpus.size();
  return static_cast<int>(count);
}

std::vector<int> placeWorkers(const Topology& topology, int count) {
  struct Load {
    int node;
    size_t cpus;
    size_t workers;
  };
  std::vector<Load> loads;
  for (const Topology::Node& node : topology.nodes) {
    if (!node.cpus.empty()) loads.push_back({node.id, node.cpus.size(), 0});
  }
  std::vector<int> placement(count, 0);
  if (loads.empty()) return placement;
  for (int& node : placement) {
    const auto lightest = std::min_element(loads.begin(), loads.end(), [](const Load& left, const Load& right) {
      return left.workers * right.cpus < right.workers * left.cpus;
    });
    ++lightest->workers;
    node = lightest->node;
  }
  return placement;
}

void bindThisThread(const Topology::Node& node) { allowCpus(node.cpus); }

int currentNode() { return nodeOfThisThread(); }

}  // namespace morsel
