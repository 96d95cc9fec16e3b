#pragma once

#include <vector>

namespace morsel {

/// The NUMA nodes on which this process may run.
struct Topology {
  struct Node {
    /// The system's number for the node. The numbers may have gaps.
    int id = 0;
    std::vector<int> cpus;
  };

  /// Reads the machine, within the process's affinity mask. Where NUMA is unavailable there is one node.
  static Topology detect();

  int cpuCount() const;

  std::vector<Node> nodes;
};

/// The node of each of `count` workers, in proportion to the nodes' CPUs. A placement is a prefix of every larger one,
/// so a pool can grow without moving a worker.
std::vector<int> placeWorkers(const Topology& topology, int count);

/// Keeps the calling thread on a node's CPUs, and leaves the choice among them to the system. It is only a hint.
void bindThisThread(const Topology::Node& node);

/// The node that the calling thread is running on.
int currentNode();

}  // namespace morsel
