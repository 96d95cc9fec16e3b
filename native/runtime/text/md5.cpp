#include "runtime/text/md5.h"

#include <algorithm>
#include <cmath>

#include "runtime/types.h"

namespace morsel {
namespace {

constexpr size_t kBlockBytes = 64;
constexpr size_t kBlockWords = 16;
constexpr size_t kLengthBytes = 8;
constexpr size_t kSteps = 64;

/** One word of each message. */
using Lanes = uint32_t __attribute__((vector_size(kMd5Lanes * 4), aligned(kMd5Lanes * 4)));
using Padded = std::array<char, kLongestMd5InLane + 1 + kLengthBytes>;

std::array<uint32_t, kSteps> sineTable() {
  std::array<uint32_t, kSteps> sines{};
  for (size_t step = 0; step < kSteps; ++step)
    sines[step] = static_cast<uint32_t>(std::abs(std::sin(static_cast<double>(step + 1))) * 0x1p32);
  return sines;
}

__attribute__((target_clones("avx512f", "avx2", "default"))) void compress(Lanes* state, const Lanes* words,
                                                                           const uint32_t* sines) {
  constexpr unsigned kRotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  constexpr size_t kFirstWord[] = {0, 1, 5, 0};
  constexpr size_t kWordStride[] = {1, 5, 3, 7};
  Lanes a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
  for (size_t step = 0; step < kSteps; ++step) {
    const size_t round = step / 16;
    const Lanes mixed = round == 0   ? (b & c) | (~b & d)
                        : round == 1 ? (b & d) | (c & ~d)
                        : round == 2 ? b ^ c ^ d
                                     : c ^ (b | ~d);
    const Lanes sum = a + sines[step] + words[(kFirstWord[round] + kWordStride[round] * step) % kBlockWords] + mixed;
    const unsigned rotation = kRotations[round][step % 4];
    a = d, d = c, c = b;
    b += sum << rotation | sum >> (32 - rotation);
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
}

/** Gives the count of blocks. */
size_t pad(std::string_view message, Padded& padded) {
  const size_t blocks = (message.size() + kLengthBytes) / kBlockBytes + 1;
  padded = {};
  *std::ranges::copy(message, padded.data()).out = '\x80';
  storeUnaligned(&padded[blocks * kBlockBytes - kLengthBytes], uint64_t{message.size()} * 8);
  return blocks;
}

}  // namespace

std::array<Md5Digest, kMd5Lanes> md5InLanes(std::span<const std::string_view> messages) {
  static const auto kSines = sineTable();
  std::array<Padded, kMd5Lanes> padded;
  std::array<size_t, kMd5Lanes> blocks{};
  for (size_t lane = 0; lane < messages.size(); ++lane) blocks[lane] = pad(messages[lane], padded[lane]);

  std::array<Md5Digest, kMd5Lanes> digests{};
  Lanes state[] = {Lanes{} + 0x67452301, Lanes{} + 0xefcdab89, Lanes{} + 0x98badcfe, Lanes{} + 0x10325476};
  Lanes words[kBlockWords] = {};
  for (size_t block = 0; block < std::ranges::max(blocks); ++block) {
    for (size_t lane = 0; lane < messages.size(); ++lane) {
      for (size_t word = 0; word < kBlockWords; ++word)
        words[word][lane] = loadUnaligned<uint32_t>(&padded[lane][block * kBlockBytes + word * 4]);
    }
    compress(state, words, kSines.data());
    for (size_t lane = 0; lane < messages.size(); ++lane) {
      if (blocks[lane] != block + 1) continue;
      for (size_t word = 0; word < 4; ++word) storeUnaligned(&digests[lane][word * 4], uint32_t{state[word][lane]});
    }
  }
  return digests;
}

}  // namespace morsel
