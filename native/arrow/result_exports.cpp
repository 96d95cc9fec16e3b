// Hands result batches to JavaScript, each flattened into one buffer. src/results/batch.ts describes the layout.

#include "addon/addon.h"
#include "arrow/caller_block.h"
#include "arrow/result_queue.h"
#include "runtime/execution.h"

namespace morsel {
namespace {

class FlatBatch {
 public:
  /** Takes the next batch of the result that is state `arguments[1]` of execution `arguments[0]`. */
  explicit FlatBatch(const Arguments& arguments) {
    const auto execution = fromHandle<Execution>(arguments[0]);
    const auto queue = std::dynamic_pointer_cast<ResultQueue>(execution->state(arguments[1].ToNumber().Uint32Value()));
    if (!queue) fail(ErrorCode::internal, "A state is not a result");
    array_ = readNext(*ResultQueue::readyBatches(queue).get());
    if (!array_) return;
    isFollowed_ = queue->hasReady();
    measure(*array_);
    if (size() > INT32_MAX) fail(ErrorCode::limit, "One batch of the result is over 2 GB. Select shorter values.");
  }

  bool exists() const { return static_cast<bool>(array_); }
  size_t size() const { return headerBytes() + bodyBytes_; }

  void write(void* target) {
    start_ = static_cast<std::byte*>(target);
    std::memset(start_, 0, headerBytes());
    header_ = static_cast<uint32_t*>(target);
    *header_++ = isFollowed_;
    position_ = headerBytes();
    write(*array_);
  }

 private:
  static constexpr size_t kWordsPerArray = 5;

  static size_t padded(size_t bytes) { return (bytes + 15) & ~size_t{15}; }
  size_t headerBytes() const { return padded((1 + arrayCount_ * kWordsPerArray) * sizeof(uint32_t)); }

  void measure(const ArrowArray& array) {
    ++arrayCount_;
    for (int64_t index = 0; index < array.n_buffers; ++index) bodyBytes_ += padded(bufferSize(array, index));
    for (int64_t index = 0; index < array.n_children; ++index) measure(*array.children[index]);
  }

  void write(const ArrowArray& array) {
    uint32_t* words = std::exchange(header_, header_ + kWordsPerArray);
    *words++ = static_cast<uint32_t>(array.length);
    *words++ = static_cast<uint32_t>(array.null_count);
    for (int64_t index = 0; index < array.n_buffers; ++index) {
      const size_t bytes = bufferSize(array, index);
      words[index] = static_cast<uint32_t>(position_);
      if (bytes > 0) std::memcpy(start_ + position_, array.buffers[index], bytes);
      std::memset(start_ + position_ + bytes, 0, padded(bytes) - bytes);
      position_ += padded(bytes);
    }
    for (int64_t index = 0; index < array.n_children; ++index) write(*array.children[index]);
  }

  Owned<ArrowArray> array_;
  bool isFollowed_ = false;
  size_t arrayCount_ = 0;
  size_t bodyBytes_ = 0;
  std::byte* start_ = nullptr;
  uint32_t* header_ = nullptr;
  size_t position_ = 0;
};

const Export kTakeBatch("takeBatch", [](const Arguments& arguments) -> Napi::Value {
  FlatBatch batch(arguments);
  if (!batch.exists()) return arguments.Env().Undefined();
  auto buffer = arguments[2].As<Napi::ArrayBuffer>();
  if (buffer.ByteLength() < batch.size()) buffer = Napi::ArrayBuffer::New(arguments.Env(), batch.size() * 5 / 4 & ~15);
  batch.write(buffer.Data());
  return buffer;
});

const Export kTakeOwnedBatch("takeOwnedBatch", [](const Arguments& arguments) -> Napi::Value {
  const Napi::Env env = arguments.Env();
  FlatBatch batch(arguments);
  if (!batch.exists()) return env.Undefined();
  const auto block = std::make_shared<CallerBlock>(batch.size());
  batch.write(block->bytes.get());
  Napi::Object owned = Napi::Object::New(env);
  owned.Set("buffer", Napi::ArrayBuffer::New(env, block->bytes.get(), batch.size(), [block](Napi::Env, void*) {}));
  owned.Set("block", toHandle(env, block));
  return owned;
});

}  // namespace
}  // namespace morsel
