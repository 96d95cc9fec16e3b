#pragma once

#include <array>
#include <span>
#include <string_view>

namespace morsel {

constexpr size_t kMd5Lanes = 16;
/** With its padding, this is four blocks. */
constexpr size_t kLongestMd5InLane = 247;

using Md5Digest = std::array<char, 16>;

/**
 * The MD5 digests (RFC 1321) of up to `kMd5Lanes` short messages. Each step of MD5 waits for the one before, so a
 * library that takes one message at a time leaves most of the processor idle.
 */
std::array<Md5Digest, kMd5Lanes> md5InLanes(std::span<const std::string_view> messages);

}  // namespace morsel
