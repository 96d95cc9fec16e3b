#include "scheduler/topology.h"

#include <algorithm>
#include <numeric>

#include "check.h"

using namespace morsel;

static Topology machine(const std::vector<int>& cpusPerNode) {
  Topology topology;
  int firstCpu = 0;
  for (const int count : cpusPerNode) {
    std::vector<int> cpus(count);
    std::iota(cpus.begin(), cpus.end(), firstCpu);
    firstCpu += count;
    topology.nodes.push_back({static_cast<int>(topology.nodes.size()), cpus});
  }
  return topology;
}

static std::vector<int> workersPerNode(const Topology& topology, int workers) {
  std::vector<int> counts(topology.nodes.size());
  for (const int node : placeWorkers(topology, workers)) ++counts.at(node);
  return counts;
}

TEST(placementAlternatesBetweenTwoNodes) { CHECK(placeWorkers(machine({64, 64}), 5) == std::vector{0, 1, 0, 1, 0}); }

TEST(placementSpreadsOverEightNodes) {
  const Topology topology = machine(std::vector(8, 16));
  CHECK(topology.cpuCount() == 128);
  CHECK(workersPerNode(topology, 8) == std::vector(8, 1));
  CHECK(workersPerNode(topology, 128) == std::vector(8, 16));
  CHECK(workersPerNode(topology, 256) == std::vector(8, 32));
}

TEST(placementFollowsTheAllowedCpus) {
  CHECK(workersPerNode(machine({96, 0, 32}), 16) == std::vector{12, 0, 4});
  CHECK(workersPerNode(machine({96, 0, 32}), 128) == std::vector{96, 0, 32});
}

TEST(placementKeepsTheSystemsNodeNumbers) { CHECK(placeWorkers({{{2, {0}}, {5, {1}}}}, 3) == std::vector{2, 5, 2}); }

TEST(placementIsStableAsThePoolGrows) {
  const Topology topology = machine({7, 30, 1, 16, 16, 2, 40, 16});
  const std::vector<int> largest = placeWorkers(topology, 128);
  for (int count = 0; count < 128; ++count) {
    const std::vector<int> placement = placeWorkers(topology, count);
    CHECK(std::equal(placement.begin(), placement.end(), largest.begin()));
  }
}

TEST(topologyOfThisMachineHoldsTheCurrentNode) {
  const Topology topology = Topology::detect();
  CHECK(topology.cpuCount() >= 1);
  for (const Topology::Node& node : topology.nodes) {
    bindThisThread(node);
    CHECK(currentNode() == node.id);
  }
}
