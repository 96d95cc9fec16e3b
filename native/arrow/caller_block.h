#pragma once

#include <memory>

#include "runtime/state.h"

namespace morsel {

/**
 * The memory behind an ArrayBuffer that a caller was given. It has left the engine, so no budget counts it. A scan that
 * borrows it shares in its ownership, and so is safe whatever becomes of the ArrayBuffer.
 */
struct CallerBlock : State {
  explicit CallerBlock(size_t size) : bytes(new std::byte[size]) {}

  std::unique_ptr<std::byte[]> bytes;
};

}  // namespace morsel
