#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <string_view>

#include "memory/budget.h"
#include "runtime/failure.h"
#include "runtime/spec.h"
#include "runtime/state.h"

namespace morsel {

using Arguments = Napi::CallbackInfo;

/** A static `Export e("name", function)` adds a function to the addon. What it throws arrives as a MorselError. */
struct Export {
  using Function = Napi::Value (*)(const Arguments&);
  Export(const char* name, Function function);
};

/** A handle holds one reference, until JavaScript calls `release` on it or it is collected. */
Napi::Value toHandle(Napi::Env env, StatePtr state);
const StatePtr& stateOf(const Napi::Value& handle);
template <class T>
std::shared_ptr<T> fromHandle(const Napi::Value& handle) {
  auto state = std::dynamic_pointer_cast<T>(stateOf(handle));
  if (!state) fail(ErrorCode::internal, "A handle is of the wrong kind");
  return state;
}
/** From a handle made by `createBudget`. */
BudgetPtr budgetOf(const Napi::Value& handle);

Spec toSpec(const Napi::Value& value);
Napi::Value toError(Napi::Env env, const std::exception_ptr& cause);

/** Carries work from any thread to the JS thread that made it, and drops it once that thread is gone. */
class Mailbox {
 public:
  static std::shared_ptr<Mailbox> of(Napi::Env env);
  virtual ~Mailbox() = default;

  /** Safe on any thread. The letter may be destroyed unread on any thread, so it must not own JS values. */
  virtual void post(std::function<void(Napi::Env)> letter) = 0;
  /** Keeps the event loop alive until the matching `release`. JS thread only. */
  virtual void hold() = 0;
  virtual void release() = 0;
};

/**
 * Runs `work` on a worker of the pool. What it returns then runs on the JS thread, and gives the promise's value.
 * Neither may own JS values.
 */
using Completion = std::function<Napi::Value(Napi::Env)>;
Napi::Promise runOnWorker(Napi::Env env, std::function<Completion()> work);

}  // namespace morsel
