#pragma once

#include <mutex>
#include <unordered_map>

#include "addon/addon.h"

namespace morsel {

class Execution;

/** What the addon keeps for one JS thread. */
struct Environment {
  /** A query with work on the pool, or parked, and who to tell about it. */
  struct Subscription {
    std::weak_ptr<Execution> execution;
    Napi::FunctionReference callback;
  };

  static void create(Napi::Env env);
  static Environment& of(Napi::Env env) { return *env.GetInstanceData<Environment>(); }
  ~Environment();

  Napi::FunctionReference errorFactory;
  std::shared_ptr<Mailbox> mailbox;
  std::unordered_map<uint64_t, Subscription> subscriptions;
  uint64_t subscriptionCount = 0;
};

}  // namespace morsel
