#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "runtime/spec.h"

namespace morsel {

class Execution;

/// An open file, closed with this object.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  static Descriptor open(const std::string& path);
  /// A descriptor of its own for what `number` has open. The path is for messages.
  static Descriptor duplicate(int number, const std::string& path);

  int number() const { return number_; }
  bool isOpen() const { return number_ >= 0; }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_ = -1;
};

/// Fails with IO and the system's words for `errno`.
[[noreturn]] void failToRead(const std::string& path);

struct ByteRange {
  uint64_t offset;
  uint64_t size;
};

/// Bytes that many tasks read at once, by offset. Thread-safe.
class Input {
 public:
  Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// Fills `target`, unless the input ends first, and gives the bytes read. Gives nothing if they have not arrived yet,
  /// and then wakes the query once they have.
  virtual std::optional<size_t> read(uint64_t offset, std::span<char> target) = 0;
  /// Says that these ranges will be read soon, each once and in about this order. Remote input merges them and fetches
  /// a bounded way ahead; without it, each read waits for a request of its own.
  virtual void prefetch(std::span<const ByteRange> /*ranges*/) {}
  /// `read` for a thread that is no worker. It waits for the bytes, but gives nothing once `isAbandoned`.
  virtual size_t readWaiting(uint64_t offset, std::span<char> target, const std::atomic<bool>& /*isAbandoned*/) {
    return read(offset, target).value_or(0);
  }
  /// Promises that nothing before `offset` will be read again.
  virtual void discardBefore(uint64_t /*offset*/) {}
};

/// What tells one version of a file from another.
struct FileVersion {
  static FileVersion of(const Spec& spec);

  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modifiedNanoseconds = 0;

  bool operator==(const FileVersion&) const = default;
};

/// A regular file. It is read with `pread`, never mapped, so a file that shrinks is an error and not a signal.
class FileInput : public Input {
 public:
  /// Every read fails unless the file is still at `version`. The execution, if there is one, counts the bytes.
  FileInput(std::string path, const std::string& location, FileVersion version, std::weak_ptr<Execution> execution);

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override;

 private:
  FileVersion currentVersion() const;

  std::string path_;
  FileVersion version_;
  Descriptor descriptor_;
  std::weak_ptr<Execution> execution_;
};

}  // namespace morsel
