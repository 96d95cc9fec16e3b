// Hands result batches to JavaScript.

#include "addon/addon.h"
#include "arrow/caller_block.h"
#include "arrow/flat_batch.h"
#include "arrow/result_queue.h"
#include "runtime/execution.h"

namespace morsel {
namespace {

/** The result that is state `arguments[1]` of execution `arguments[0]`. */
std::shared_ptr<ResultQueue> queueOf(const Arguments& arguments) {
  const auto execution = fromHandle<Execution>(arguments[0]);
  auto queue = std::dynamic_pointer_cast<ResultQueue>(execution->state(arguments[1].ToNumber().Uint32Value()));
  if (!queue) fail(ErrorCode::internal, "A state is not a result");
  return queue;
}

FlatBatch nextBatch(const Arguments& arguments) {
  const auto queue = queueOf(arguments);
  Owned<ArrowArray> array = readNext(*ResultQueue::readyBatches(queue).get());
  return FlatBatch(std::move(array), queue->hasReady());
}

const Export kEnlargeBatches("enlargeBatches", [](const Arguments& arguments) -> Napi::Value {
  queueOf(arguments)->enlargeBatches(arguments[2].ToNumber().Uint32Value());
  return arguments.Env().Undefined();
});

const Export kTakeBatch("takeBatch", [](const Arguments& arguments) -> Napi::Value {
  FlatBatch batch = nextBatch(arguments);
  if (!batch.exists()) return arguments.Env().Undefined();
  return batch.writeReusing(arguments[2].As<Napi::ArrayBuffer>());
});

const Export kTakeOwnedBatch("takeOwnedBatch", [](const Arguments& arguments) -> Napi::Value {
  const Napi::Env env = arguments.Env();
  FlatBatch batch = nextBatch(arguments);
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
