// The loop that the weather query ought to become: minimum, maximum, sum and count over two arrays of 16-bit integers.
// Usage: weather_loop FILE THREADS. It answers the harness's requests, and takes the first to be the one that loads.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

constexpr size_t kBlockRows = size_t{1} << 20;

struct Block {
  std::vector<int16_t> stations;
  std::vector<int16_t> tenths;
};

struct Group {
  int32_t min = INT32_MAX;
  int32_t max = INT32_MIN;
  int64_t sum = 0;
  int64_t count = 0;
};

std::unordered_map<std::string, int16_t> codes;
std::vector<Block> blocks;

void load(const char* path) {
  std::ifstream file(path);
  for (std::string name, number; std::getline(file, name, ';') && std::getline(file, number);) {
    if (blocks.empty() || blocks.back().tenths.size() == kBlockRows) {
      blocks.emplace_back().tenths.reserve(kBlockRows);
      blocks.back().stations.reserve(kBlockRows);
    }
    int tenths = 0;
    for (const char digit : number)
      if (digit >= '0') tenths = tenths * 10 + digit - '0';
    blocks.back().stations.push_back(codes.try_emplace(name, codes.size()).first->second);
    blocks.back().tenths.push_back(static_cast<int16_t>(number[0] == '-' ? -tenths : tenths));
  }
}

void accumulate(const Block& block, Group* groups) {
  const int16_t* stations = block.stations.data();
  const int16_t* tenths = block.tenths.data();
  for (size_t row = 0, rows = block.tenths.size(); row < rows; ++row) {
    Group& group = groups[stations[row]];
    const int32_t value = tenths[row];
    if (value < group.min) group.min = value;
    if (value > group.max) group.max = value;
    group.sum += value;
    ++group.count;
  }
}

std::map<std::string, Group> aggregate(size_t threadCount) {
  std::vector<std::vector<Group>> partials(threadCount, std::vector<Group>(codes.size()));
  std::vector<std::thread> threads;
  for (size_t thread = 0; thread < threadCount; ++thread) {
    threads.emplace_back([&, thread] {
      for (size_t block = thread; block < blocks.size(); block += threadCount)
        accumulate(blocks[block], partials[thread].data());
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::map<std::string, Group> totals;
  for (const auto& [name, code] : codes) {
    Group& total = totals[name];
    for (const auto& partial : partials) {
      const Group& part = partial[code];
      total = {std::min(total.min, part.min), std::max(total.max, part.max), total.sum + part.sum,
               total.count + part.count};
    }
  }
  return totals;
}

void printRows(const std::map<std::string, Group>& totals) {
  const char* separator = "{\"rows\":[";
  for (const auto& [name, group] : totals) {
    std::printf("%s[\"%s\",\"%.1f\",\"%.15f\",\"%.1f\"]", separator, name.c_str(), group.min / 10.0,
                group.sum / 10.0 / group.count, group.max / 10.0);
    separator = ",";
  }
  std::printf("]}\n");
}

}  // namespace

int main(int, char** arguments) {
  const size_t threads = std::stoul(arguments[2]);
  for (std::string request; std::getline(std::cin, request); std::fflush(stdout)) {
    if (request.starts_with("{\"kind\":\"answer\"")) {
      printRows(aggregate(threads));
      continue;
    }
    const auto started = std::chrono::steady_clock::now();
    if (blocks.empty())
      load(arguments[1]);
    else
      aggregate(threads);
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - started;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("{\"ms\":%f,\"peakBytes\":%ld}\n", elapsed.count(), usage.ru_maxrss * 1024);
  }
}
