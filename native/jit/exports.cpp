// What src/vm/compiler.ts needs.

#include <llvm-c/blake3.h>

#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "addon/addon.h"
#include "addon/typed_array.h"
#include "jit/compiler.h"

namespace morsel::jit {
namespace {

/**
 * Keeps compilations from outliving the JS thread that asked for them. LLVM makes static objects as it goes, so `exit`
 * destroys them before it reaches any handler registered earlier. Thread-local objects are destroyed before either.
 */
class ExitGate {
 public:
  static std::shared_ptr<ExitGate> ofThisThread() {
    struct Keeper {
      std::shared_ptr<ExitGate> gate = std::make_shared<ExitGate>();
      ~Keeper() { gate->close(); }
    };
    thread_local const Keeper keeper;
    return keeper.gate;
  }

  std::shared_lock<std::shared_mutex> enter() {
    std::shared_lock lock(mutex_);
    if (closed_) fail(ErrorCode::cancelled, "The thread is exiting");
    return lock;
  }

 private:
  void close() {
    closed_ = true;
    const std::unique_lock waitForCompilations(mutex_);
  }

  std::shared_mutex mutex_;
  std::atomic<bool> closed_ = false;
};

Request requestOf(const Arguments& arguments) {
  const auto array = arguments[0].As<Napi::Array>();
  Request request{.optimize = arguments[1].ToBoolean()};
  for (uint32_t index = 0, length = array.Length(); index < length; ++index) {
    const Loop loop = elementsOf<const Instruction, int32_t>(array.Get(index));
    request.loops.emplace_back(loop.begin(), loop.end());
  }
  return request;
}

/** Machine code that was made in several parts. */
struct JoinedCode final : Code {
  std::vector<std::shared_ptr<Code>> parts;
};

/** In parts of bounded size, so that `exit` never waits long for LLVM. */
std::shared_ptr<Code> compile(const Request& request, ExitGate& gate) {
  constexpr size_t kInstructionsInPart = 1024;
  const auto code = std::make_shared<JoinedCode>();
  for (auto loop = request.loops.begin(); loop != request.loops.end();) {
    Request part{.optimize = request.optimize};
    for (size_t size = 0; loop != request.loops.end() && size < kInstructionsInPart; ++loop)
      size += part.loops.emplace_back(*loop).size();
    const auto entered = gate.enter();
    code->loops.append_range(code->parts.emplace_back(link(translate(part, Form::object), part.loops.size()))->loops);
  }
  return code;
}

const Export compileLoops("compileLoops", [](const Arguments& arguments) -> Napi::Value {
  return runOnWorker(arguments.Env(), [request = requestOf(arguments), gate = ExitGate::ofThisThread()] {
    const auto code = compile(request, *gate);
    return Completion([code](Napi::Env env) { return toHandle(env, code); });
  });
});

const Export describeLoops("describeLoops", [](const Arguments& arguments) -> Napi::Value {
  const Form form = arguments[2].ToBoolean() ? Form::assembly : Form::ir;
  return Napi::String::New(arguments.Env(), translate(requestOf(arguments), form));
});

// The hash is cryptographic because SQL chooses the constants, and a collision would run another query's code.
const Export hashLoops("hashLoops", [](const Arguments& arguments) -> Napi::Value {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (const auto& loop : requestOf(arguments).loops) {
    const size_t bytes = loop.size() * sizeof(Instruction);
    llvm_blake3_hasher_update(&hasher, &bytes, sizeof(bytes));
    llvm_blake3_hasher_update(&hasher, loop.data(), bytes);
  }
  std::array<uint8_t, LLVM_BLAKE3_OUT_LEN> hash{};
  llvm_blake3_hasher_finalize(&hasher, hash.data(), hash.size());
  std::string hex;
  for (const uint8_t byte : hash) hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return Napi::String::New(arguments.Env(), hex);
});

}  // namespace
}  // namespace morsel::jit
