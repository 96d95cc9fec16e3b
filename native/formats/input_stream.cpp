#include "formats/input_stream.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "memory/buffer.h"
#include "runtime/execution.h"
#include "runtime/failure.h"

namespace morsel {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr uint64_t kReadAheadBytes = uint64_t{4} << 20;
/// The room that a ByteReader needs.
constexpr size_t kLeastRoom = 16;

class OriginReader final : public ByteReader {
 public:
  OriginReader(StreamOrigin origin, std::string path, const std::atomic<bool>& closed)
      : origin_(std::move(origin)), path_(std::move(path)), closed_(closed) {}

  size_t read(std::span<char> target) override {
    size_t count = 0;
    if (position_ < origin_.head.size()) {
      count = origin_.head.copy(target.data(), target.size(), position_);
    } else if (origin_.file) {
      count = origin_.file->readWaiting(position_, target, closed_);
      origin_.file->discardBefore(position_ + count);
    } else if (origin_.pipe.isOpen()) {
      count = readPipe(target);
    }
    position_ += count;
    return count;
  }

  /// A file counts its own.
  uint64_t uncountedBytes() const { return origin_.file ? 0 : position_; }

 private:
  size_t readPipe(std::span<char> target) const {
    // A silent writer must not keep the thread once the query is over.
    constexpr int kPatienceMilliseconds = 50;
    while (!closed_) {
      pollfd request{origin_.pipe.number(), POLLIN, 0};
      if (poll(&request, 1, kPatienceMilliseconds) <= 0) continue;
      const ssize_t count = ::read(request.fd, target.data(), target.size());
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) failToRead(path_);
    }
    return 0;
  }

  StreamOrigin origin_;
  std::string path_;
  const std::atomic<bool>& closed_;
  uint64_t position_ = 0;
};

}  // namespace

/// The stretch of a stream that has been produced and not yet discarded.
class StreamInput::Window {
 public:
  Window(StreamOrigin origin, const InputFormat& format, Execution& execution)
      : execution_(execution.weak_from_this()), budget_(execution.budget()) {
    auto stored = std::make_unique<OriginReader>(std::move(origin), format.path, closed_);
    stored_ = stored.get();
    reader_ = decode(std::move(stored), format);
  }

  void produce() noexcept {
    try {
      while (awaitRoom() && produceSome()) {
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    reader_.reset();
    {
      const std::lock_guard lock(mutex_);
      hasEnded_ = true;
    }
    wakeQuery();
  }

  std::optional<size_t> read(uint64_t offset, std::span<char> target) {
    const std::lock_guard lock(mutex_);
    const uint64_t end = offset + target.size();
    if (end > demanded_) {
      demanded_ = end;
      hasRoom_.notify_one();
    }
    if (end > produced_ && !hasEnded_) {
      awaited_ = std::min(awaited_, end);
      return std::nullopt;
    }
    if (end > produced_ && failure_) std::rethrow_exception(failure_);
    size_t filled = 0;
    for (const Block& block : blocks_) {
      const uint64_t position = offset + filled;
      if (position < block.offset || position >= block.offset + block.size) continue;
      const size_t count = std::min(target.size() - filled, size_t{block.offset + block.size - position});
      std::copy_n(block.bytes.as<char>() + (position - block.offset), count, target.data() + filled);
      filled += count;
    }
    return filled;
  }

  void discardBefore(uint64_t offset) {
    const std::lock_guard lock(mutex_);
    // The last block may still be filling.
    while (blocks_.size() > 1 && blocks_.front().offset + blocks_.front().size <= offset) blocks_.pop_front();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    hasRoom_.notify_one();
  }

 private:
  struct Block {
    uint64_t offset;
    Buffer bytes;
    size_t size = 0;
  };

  bool awaitRoom() {
    std::unique_lock lock(mutex_);
    hasRoom_.wait(lock, [&] { return closed_ || produced_ < demanded_ + kReadAheadBytes; });
    if (closed_) return false;
    if (!filling_ || filling_->size + kLeastRoom > kBlockBytes) {
      filling_ = &blocks_.emplace_back(Block{produced_, Buffer(budget_, kBlockBytes)});
    }
    return true;
  }

  bool produceSome() {
    const size_t count = reader_->read({filling_->bytes.as<char>() + filling_->size, kBlockBytes - filling_->size});
    std::unique_lock lock(mutex_);
    filling_->size += count;
    produced_ += count;
    const bool isAwaited = produced_ >= awaited_;
    if (isAwaited) awaited_ = UINT64_MAX;
    lock.unlock();
    if (const auto execution = execution_.lock()) {
      execution->countBytesRead(stored_->uncountedBytes() - std::exchange(counted_, stored_->uncountedBytes()));
      if (isAwaited) execution->wake();
    }
    return count > 0;
  }

  void wakeQuery() const {
    if (const auto execution = execution_.lock()) execution->wake();
  }

  const std::weak_ptr<Execution> execution_;
  const BudgetPtr budget_;
  std::atomic<bool> closed_ = false;

  // The producer's own.
  ByteReaderPtr reader_;
  const OriginReader* stored_;
  uint64_t counted_ = 0;
  Block* filling_ = nullptr;

  std::mutex mutex_;
  std::condition_variable hasRoom_;
  std::deque<Block> blocks_;
  uint64_t produced_ = 0;
  uint64_t demanded_ = 0;
  /// The nearest offset that a parked task waits for.
  uint64_t awaited_ = UINT64_MAX;
  bool hasEnded_ = false;
  std::exception_ptr failure_;
};

StreamInput::StreamInput(StreamOrigin origin, const InputFormat& format, Execution& execution)
    : window_(std::make_shared<Window>(std::move(origin), format, execution)) {
  std::thread([window = window_] { window->produce(); }).detach();
}

StreamInput::~StreamInput() { window_->close(); }

std::optional<size_t> StreamInput::read(uint64_t offset, std::span<char> target) {
  return window_->read(offset, target);
}

void StreamInput::discardBefore(uint64_t offset) { window_->discardBefore(offset); }

std::string decodeHead(std::string head, const InputFormat& format, size_t limit, bool isWhole) {
  const std::atomic<bool> closed = false;
  auto stored = std::make_unique<OriginReader>(StreamOrigin{.head = std::move(head)}, format.path, closed);
  const ByteReaderPtr reader = decode(std::move(stored), format, !isWhole);
  std::string text(limit + kLeastRoom, '\0');
  size_t size = 0;
  while (size < limit) {
    const size_t count = reader->read(std::span(text).subspan(size));
    if (count == 0) break;
    size += count;
  }
  text.resize(std::min(size, limit));
  return text;
}

}  // namespace morsel
