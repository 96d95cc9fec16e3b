#include "addon/environment.h"

#include "runtime/execution.h"
#include "scheduler/pool.h"

namespace morsel {
namespace {

using Letter = std::function<void(Napi::Env)>;

class ThreadSafeMailbox final : public Mailbox {
 public:
  static std::shared_ptr<Mailbox> open(Napi::Env env) {
    auto mailbox = std::make_shared<ThreadSafeMailbox>();
    mailbox->env_ = env;
    const napi_status status =
        napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "morselvm"), 0, 1, nullptr,
                                        nullptr, nullptr, deliver, &mailbox->function_);
    if (status != napi_ok) throw Napi::Error::New(env);
    napi_unref_threadsafe_function(env, mailbox->function_);
    // Hooks run latest first, so this one runs before Node frees the function.
    env.AddCleanupHook([mailbox] {
      const std::lock_guard lock(mailbox->mutex_);
      mailbox->function_ = nullptr;
    });
    return mailbox;
  }

  void post(Letter letter) override {
    auto owned = std::make_unique<Letter>(std::move(letter));
    const std::lock_guard lock(mutex_);
    if (!function_) return;
    if (napi_call_threadsafe_function(function_, owned.get(), napi_tsfn_nonblocking) == napi_ok)
      std::ignore = owned.release();
  }

  void hold() override {
    if (holds_++ == 0 && function_) napi_ref_threadsafe_function(env_, function_);
  }

  void release() override {
    if (--holds_ == 0 && function_) napi_unref_threadsafe_function(env_, function_);
  }

 private:
  static void deliver(napi_env env, napi_value, void*, void* data) {
    const std::unique_ptr<Letter> letter(static_cast<Letter*>(data));
    if (!env) return;
    try {
      (*letter)(env);
    } catch (const Napi::Error& error) {
      // Fails quietly when the thread is being terminated, where no JavaScript may run.
      napi_throw(env, error.Value());
    }
  }

  std::mutex mutex_;
  napi_env env_ = nullptr;
  napi_threadsafe_function function_ = nullptr;
  int holds_ = 0;
};

class Errand final : public Job {
 public:
  Errand(Napi::Env env, std::function<Completion()> work)
      : mailbox_(Mailbox::of(env)), work_(std::move(work)), deferred_(env) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

  Step step(int, const WorkerContext&) noexcept override {
    try {
      completion_ = work_();
    } catch (...) {
      completion_ = [cause = std::current_exception()](Napi::Env) -> Napi::Value { std::rethrow_exception(cause); };
    }
    work_ = nullptr;
    return Step::done;
  }

  void finished() noexcept override {
    mailbox_->post([deferred = deferred_, completion = std::move(completion_)](Napi::Env env) {
      Mailbox::of(env)->release();
      try {
        deferred.Resolve(completion(env));
      } catch (...) {
        deferred.Reject(toError(env, std::current_exception()));
      }
    });
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
  std::function<Completion()> work_;
  Completion completion_;
  Napi::Promise::Deferred deferred_;
};

}  // namespace

void Environment::create(Napi::Env env) {
  auto environment = std::make_unique<Environment>();
  environment->mailbox = ThreadSafeMailbox::open(env);
  env.SetInstanceData(environment.release());
}

Environment::~Environment() {
  for (const auto& [id, subscription] : subscriptions)
    if (const auto execution = subscription.execution.lock()) execution->cancel();
}

std::shared_ptr<Mailbox> Mailbox::of(Napi::Env env) { return Environment::of(env).mailbox; }

Napi::Promise runOnWorker(Napi::Env env, std::function<Completion()> work) {
  const auto errand = std::make_shared<Errand>(env, std::move(work));
  const Napi::Promise promise = errand->promise();
  Mailbox::of(env)->hold();
  Pool::shared().submit(errand, 1);
  return promise;
}

}  // namespace morsel
