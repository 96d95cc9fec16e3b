#include "storage/dictionary.h"

#include <array>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

using namespace morsel;
using namespace morsel::storage;

constexpr uint32_t kTextCount = 5000;
constexpr uint32_t kBatch = 100;

static std::string textNumber(uint32_t number) {
  return (number % 3 == 0 ? "a text that is not inline " : "") + std::to_string(number);
}

/// Encodes every text, beginning with `first`, and reads each back by its code.
static void encodeAll(const Dictionary::Lease& lease, uint32_t first) {
  Dictionary::Snapshot known;
  for (uint32_t done = 0; done < kTextCount; done += kBatch) {
    std::array<std::string, kBatch> strings;
    std::array<Text, kBatch> texts{};
    std::array<int32_t, kBatch> codes{};
    for (uint32_t row = 0; row < kBatch; ++row) {
      strings[row] = textNumber((first + done + row) % kTextCount);
      texts[row] = Text::of(strings[row]);
    }
    CHECK(lease.encode(texts.data(), kBatch, codes.data(), kTextCount, known));
    const Dictionary::Snapshot snapshot = lease.dictionary()->snapshot();
    for (uint32_t row = 0; row < kBatch; ++row) CHECK(snapshot.table->entries()[codes[row]] == texts[row]);
  }
}

TEST(dictionaryGivesEachTextOneCodeAcrossThreads) {
  const auto budget = std::make_shared<Budget>(SIZE_MAX);
  const auto dictionary = std::make_shared<Dictionary>(budget);
  {
    const Dictionary::Lease lease(dictionary);
    std::vector<std::thread> threads;
    for (uint32_t index = 0; index < 16; ++index) threads.emplace_back([&, index] { encodeAll(lease, index * 37); });
    for (std::thread& thread : threads) thread.join();
    CHECK(dictionary->snapshot().size == kTextCount);
  }
  CHECK(dictionary->snapshot().size == 0);
  CHECK(budget->used() == 0);
}
