#include "formats/input_remote.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "addon/addon.h"
#include "formats/input_blocks.h"
#include "runtime/execution.h"

namespace morsel {
namespace {

/// What an input shares with the requests that it has made.
struct Shelf {
  Shelf(uint64_t size, Execution& owner) : blocks(size, owner.budget()), execution(owner.weak_from_this()) {}

  std::mutex mutex;
  std::condition_variable hasArrived;
  RemoteBlocks blocks;
  const std::weak_ptr<Execution> execution;
};

struct Request : State {
  Request(uint32_t number, ByteRange wanted, std::weak_ptr<Shelf> target)
      : file(number), range(wanted), shelf(std::move(target)) {}

  const uint32_t file;
  const ByteRange range;
  const std::weak_ptr<Shelf> shelf;
};

/// Carries the requests of one run to TypeScript. A Spec cannot hold a handle, so origins name it by number.
class Channel : public State {
 public:
  static std::shared_ptr<Channel> create() {
    auto channel = std::make_shared<Channel>();
    const std::lock_guard lock(directory().mutex);
    channel->number_ = ++directory().count;
    directory().channels.emplace(channel->number_, channel);
    return channel;
  }

  static std::shared_ptr<Channel> find(uint64_t number) {
    const std::lock_guard lock(directory().mutex);
    const auto entry = directory().channels.find(number);
    auto channel = entry == directory().channels.end() ? nullptr : entry->second.lock();
    if (!channel) fail(ErrorCode::cancelled, "The query was cancelled");
    return channel;
  }

  ~Channel() override {
    const std::lock_guard lock(directory().mutex);
    directory().channels.erase(number_);
  }

  uint64_t number() const { return number_; }

  void post(std::shared_ptr<Request> request) {
    const std::lock_guard lock(mutex_);
    requests_.push_back(std::move(request));
  }

  std::vector<std::shared_ptr<Request>> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  struct Directory {
    std::mutex mutex;
    std::unordered_map<uint64_t, std::weak_ptr<Channel>> channels;
    uint64_t count = 0;
  };

  /// Never destroyed, because threads may outlive the process's statics.
  static Directory& directory() {
    static auto* const instance = new Directory;
    return *instance;
  }

  uint64_t number_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Request>> requests_;
};

class RemoteInput final : public Input {
 public:
  RemoteInput(RemoteAddress address, uint64_t size, Execution& execution)
      : channel_(Channel::find(address.channel)),
        file_(address.file),
        shelf_(std::make_shared<Shelf>(size, execution)) {}

  std::optional<size_t> read(uint64_t offset, std::span<char> target) override {
    std::unique_lock lock(shelf_->mutex);
    const std::optional<size_t> count = shelf_->blocks.read(offset, target);
    sendRequests(lock);
    return count;
  }

  size_t readWaiting(uint64_t offset, std::span<char> target, const std::atomic<bool>& isAbandoned) override {
    constexpr std::chrono::milliseconds kPatience(20);
    while (!isAbandoned) {
      if (const std::optional<size_t> count = read(offset, target)) return *count;
      std::unique_lock lock(shelf_->mutex);
      shelf_->hasArrived.wait_for(lock, kPatience);
    }
    return 0;
  }

  void prefetch(std::span<const ByteRange> ranges) override {
    std::unique_lock lock(shelf_->mutex);
    shelf_->blocks.plan(ranges);
    sendRequests(lock);
  }

  void discardBefore(uint64_t offset) override {
    const std::lock_guard lock(shelf_->mutex);
    shelf_->blocks.discardBefore(offset);
  }

 private:
  void sendRequests(std::unique_lock<std::mutex>& lock) {
    const std::vector<ByteRange> ranges = shelf_->blocks.takeRequests();
    lock.unlock();
    if (ranges.empty()) return;
    for (const ByteRange& range : ranges) channel_->post(std::make_shared<Request>(file_, range, shelf_));
    if (const auto execution = shelf_->execution.lock()) execution->notify();
  }

  std::shared_ptr<Channel> channel_;
  uint32_t file_;
  std::shared_ptr<Shelf> shelf_;
};

const Export createFetchChannel("createFetchChannel", [](const Arguments& arguments) -> Napi::Value {
  const std::shared_ptr<Channel> channel = Channel::create();
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("handle", toHandle(arguments.Env(), channel));
  result.Set("number", static_cast<double>(channel->number()));
  return result;
});

const Export takeFetchRequests("takeFetchRequests", [](const Arguments& arguments) -> Napi::Value {
  Napi::Array result = Napi::Array::New(arguments.Env());
  for (const std::shared_ptr<Request>& request : fromHandle<Channel>(arguments[0])->take()) {
    Napi::Object item = Napi::Object::New(arguments.Env());
    item.Set("handle", toHandle(arguments.Env(), request));
    item.Set("file", request->file);
    item.Set("offset", static_cast<double>(request->range.offset));
    item.Set("length", static_cast<double>(request->range.size));
    result.Set(result.Length(), item);
  }
  return result;
});

const Export supplyFetched("supplyFetched", [](const Arguments& arguments) -> Napi::Value {
  const auto request = fromHandle<Request>(arguments[0]);
  const auto bytes = arguments[1].As<Napi::Buffer<char>>();
  if (const auto shelf = request->shelf.lock()) {
    std::unique_lock lock(shelf->mutex);
    const bool isAwaited = shelf->blocks.supply(request->range.offset, {bytes.Data(), bytes.Length()});
    lock.unlock();
    shelf->hasArrived.notify_all();
    if (const auto execution = shelf->execution.lock(); execution && isAwaited) execution->wake();
  }
  return arguments.Env().Undefined();
});

}  // namespace

std::unique_ptr<Input> openRemote(RemoteAddress address, uint64_t size, Execution& execution) {
  return std::make_unique<RemoteInput>(address, size, execution);
}

}  // namespace morsel
