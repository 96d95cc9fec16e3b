#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "formats/input.h"
#include "formats/input_decoder.h"
#include "formats/input_remote.h"

namespace morsel {

/// Where a file's stored bytes are: `FileRead.origin` in src/sources/files/format.ts. It opens nothing until asked.
class Origin {
 public:
  explicit Origin(const Spec& spec);

  /// For messages.
  const std::string& path() const { return path_; }
  /// Unknown for a pipe, which can be opened once and must be read about in order.
  std::optional<uint64_t> size() const { return size_; }

  /// The stored bytes. The input counts what it reads towards the profile.
  std::unique_ptr<Input> open(Execution& execution);
  /// The same for a regular file, outside any run.
  std::unique_ptr<Input> openLocal() const;
  /// The bytes once decoded, to be read from first to last. Unless the format is plain and the size known, their
  /// length shows only in a short read, and the reader must call `discardBefore` as it goes.
  std::unique_ptr<Input> openInOrder(Execution& execution, const InputFormat& format);

 private:
  std::string path_;
  std::optional<uint64_t> size_;
  /// Set for a regular file.
  std::optional<FileVersion> version_;
  std::string location_;
  std::optional<RemoteAddress> remote_;
  /// A copy of a remote file, whose bytes were counted as they came.
  bool isCopy_;
  /// All the bytes, or those that were taken from the pipe.
  std::shared_ptr<const std::string> head_;
  Descriptor pipe_;
  std::atomic<bool> isSpent_ = false;
};

}  // namespace morsel
