#pragma once

#include <memory>

#include "formats/input.h"

namespace morsel {

/// A file that TypeScript fetches: see src/sources/files/remote/channel.ts.
struct RemoteAddress {
  uint64_t channel;
  /// The file's number in its channel.
  uint32_t file;
};

/// Input that asks TypeScript for blocks, fetches a bounded way ahead, and drops what has been read.
std::unique_ptr<Input> openRemote(RemoteAddress address, uint64_t size, Execution& execution);

}  // namespace morsel
