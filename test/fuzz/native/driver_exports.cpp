// Lets a script be a libFuzzer target. libFuzzer has a thread of its own, so that the script can await.

#include <semaphore>
#include <thread>

#include "addon/addon.h"
#include "addon/typed_array.h"

extern "C" int LLVMFuzzerRunDriver(int* count, char*** arguments, int (*target)(const uint8_t*, size_t));

namespace morsel {
namespace {

/// libFuzzer takes these for coverage.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used, gnu::retain]] uint8_t featureCounters[1 << 14];

std::span<const uint8_t> input;
std::binary_semaphore offered(0);
std::binary_semaphore tested(0);

int offer(const uint8_t* data, size_t size) {
  input = {data, size};
  offered.release();
  tested.acquire();
  return 0;
}

/// libFuzzer ends the process when it is done.
const Export startFuzzer("startFuzzer", [](const Arguments& arguments) {
  std::thread([flags = toSpec(arguments[0])] {
    std::vector<char*> pointers;
    for (const Spec& flag : flags.items()) pointers.push_back(const_cast<char*>(flag.text().c_str()));
    auto count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
    char** first = pointers.data();
    LLVMFuzzerRunDriver(&count, &first, offer);
  }).detach();
  return arguments.Env().Undefined();
});

const Export takeFuzzInput("takeFuzzInput", [](const Arguments& arguments) -> Napi::Value {
  offered.acquire();
  return Napi::Buffer<uint8_t>::Copy(arguments.Env(), input.data(), input.size());
});

/// Takes a number for each thing of note that the input led to.
const Export endFuzzInput("endFuzzInput", [](const Arguments& arguments) {
  for (const uint32_t feature : elementsOf<const uint32_t>(arguments[0]))
    featureCounters[feature % std::size(featureCounters)] = 1;
  tested.release();
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel
