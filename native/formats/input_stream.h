#pragma once

#include <memory>
#include <optional>
#include <string>

#include "formats/input.h"
#include "formats/input_decoder.h"

namespace morsel {

/// Where a stream's stored bytes come from: first `head`, then the file or the pipe, if there is one.
struct StreamOrigin {
  std::string head;
  std::unique_ptr<Input> file;
  Descriptor pipe;
};

/// Input that can only be produced in order: a pipe, or a compressed or transcoded file. A thread of its own reads and
/// decodes a bounded way ahead, so neither a worker nor the JS thread ever waits in a system call.
class StreamInput : public Input {
 public:
  StreamInput(StreamOrigin origin, const InputFormat& format, Execution& execution);
  ~StreamInput() override;

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override;
  void discardBefore(uint64_t offset) override;

 private:
  class Window;
  /// Shared with the thread, which may outlive this object by one read.
  std::shared_ptr<Window> window_;
};

/// Up to `limit` bytes of the text that `head` begins. It may be the whole input or not.
std::string decodeHead(std::string head, const InputFormat& format, size_t limit, bool isWhole);

}  // namespace morsel
