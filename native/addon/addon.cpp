#include "addon/addon.h"

#include <vector>

#include "addon/environment.h"
#include "runtime/task.h"

namespace morsel {
namespace {

std::vector<std::pair<const char*, Export::Function>>& exportList() {
  static std::vector<std::pair<const char*, Export::Function>> list;
  return list;
}

struct BudgetHolder : State {
  explicit BudgetHolder(size_t limit) : budget(std::make_shared<Budget>(limit)) {}
  BudgetPtr budget;
};

StatePtr& holderOf(const Napi::Value& handle) {
  if (!handle.IsExternal()) fail(ErrorCode::internal, "Expected a handle");
  return *handle.As<Napi::External<StatePtr>>().Data();
}

Spec wideInteger(const Napi::BigInt& value) {
  int negative = 0;
  uint64_t words[2] = {};
  size_t wordCount = 2;
  Napi::BigInt(value).ToWords(&negative, &wordCount, words);
  const uint128 magnitude = uint128{words[1]} << 64 | words[0];
  return Spec::ofInteger(static_cast<int128>(negative ? -magnitude : magnitude));
}

struct ConvertedSpec : State {
  explicit ConvertedSpec(Spec converted) : spec(std::move(converted)) {}

  const Spec spec;
};

Spec objectToSpec(const Napi::Value& value) {
  if (value.IsTypedArray()) {
    const auto bytes = value.As<Napi::Uint8Array>();
    return Spec::ofText(bytes.ByteLength() == 0
                            ? std::string()
                            : std::string(reinterpret_cast<const char*>(bytes.Data()), bytes.ByteLength()));
  }
  std::vector<Spec> items;
  if (value.IsArray()) {
    const auto array = value.As<Napi::Array>();
    const uint32_t length = array.Length();
    items.reserve(length);
    for (uint32_t index = 0; index < length; ++index) items.push_back(toSpec(array.Get(index)));
    return Spec::ofList(std::move(items));
  }
  const auto object = value.As<Napi::Object>();
  const Napi::Array names = object.GetPropertyNames();
  std::vector<std::string> keys;
  const uint32_t length = names.Length();
  keys.reserve(length);
  items.reserve(length);
  for (uint32_t index = 0; index < length; ++index) {
    const Napi::Value name = names.Get(index);
    keys.push_back(name.As<Napi::String>());
    items.push_back(toSpec(object.Get(name)));
  }
  return Spec::ofRecord(std::move(keys), std::move(items));
}

Napi::Value errorFrom(Napi::Env env, const Failure& failure) {
  Napi::Object detail = Napi::Object::New(env);
  for (const auto& [key, value] : failure.detail) detail.Set(key, value);
  return Environment::of(env).errorFactory.Call(
      {Napi::String::New(env, nameOf(failure.code)), Napi::String::New(env, failure.message), detail});
}

Napi::Value guarded(const Arguments& arguments) {
  try {
    return reinterpret_cast<Export::Function>(arguments.Data())(arguments);
  } catch (const Napi::Error&) {
    throw;
  } catch (...) {
    throw Napi::Error(arguments.Env(), toError(arguments.Env(), std::current_exception()));
  }
}

size_t byteCount(const Napi::Value& value) { return static_cast<size_t>(value.As<Napi::Number>().Int64Value()); }

const Export setErrorFactory("setErrorFactory", [](const Arguments& arguments) {
  Environment::of(arguments.Env()).errorFactory = Napi::Persistent(arguments[0].As<Napi::Function>());
  return arguments.Env().Undefined();
});

const Export release("release", [](const Arguments& arguments) {
  holderOf(arguments[0]).reset();
  return arguments.Env().Undefined();
});

const Export convertSpec("convertSpec", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<ConvertedSpec>(toSpec(arguments[0])));
});

const Export createBudget("createBudget", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<BudgetHolder>(byteCount(arguments[0])));
});

const Export setBudgetLimit("setBudgetLimit", [](const Arguments& arguments) {
  budgetOf(arguments[0])->setLimit(byteCount(arguments[1]));
  return arguments.Env().Undefined();
});

const Export budgetUsage("budgetUsage", [](const Arguments& arguments) -> Napi::Value {
  const BudgetPtr budget = budgetOf(arguments[0]);
  Napi::Object usage = Napi::Object::New(arguments.Env());
  usage.Set("used", static_cast<double>(budget->used()));
  usage.Set("peak", static_cast<double>(budget->peak()));
  return usage;
});

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  Environment::create(env);
  for (const auto& [name, function] : exportList())
    exports.Set(name, Napi::Function::New<guarded>(env, name, reinterpret_cast<void*>(function)));
  return exports;
}

}  // namespace

Export::Export(const char* name, Function function) { exportList().emplace_back(name, function); }

Napi::Value toHandle(Napi::Env env, StatePtr state) {
  return Napi::External<StatePtr>::New(env, new StatePtr(std::move(state)),
                                       [](Napi::Env, StatePtr* holder) { delete holder; });
}

const StatePtr& stateOf(const Napi::Value& handle) {
  const StatePtr& state = holderOf(handle);
  if (!state) fail(ErrorCode::internal, "A handle was used after its release");
  return state;
}

BudgetPtr budgetOf(const Napi::Value& handle) { return fromHandle<BudgetHolder>(handle)->budget; }

Spec toSpec(const Napi::Value& value) {
  switch (value.Type()) {
    case napi_boolean:
      return Spec::ofInteger(value.As<Napi::Boolean>().Value());
    case napi_number:
      return Spec::ofNumber(value.As<Napi::Number>());
    case napi_bigint:
      return wideInteger(value.As<Napi::BigInt>());
    case napi_string:
      return Spec::ofText(value.As<Napi::String>());
    case napi_external:
      return fromHandle<ConvertedSpec>(value)->spec;
    case napi_object:
      return objectToSpec(value);
    default:
      return {};
  }
}

Napi::Value toError(Napi::Env env, const std::exception_ptr& cause) {
  try {
    std::rethrow_exception(cause);
  } catch (const Failure& failure) {
    return errorFrom(env, failure);
  } catch (const FailedCheck& check) {
    return errorFrom(env, {ErrorCode::internal, "A check failed", {{"check", std::to_string(check.number)}}});
  } catch (const std::bad_alloc&) {
    return errorFrom(env, {ErrorCode::outOfMemory, "The system has no memory left"});
  } catch (const std::exception& error) {
    return errorFrom(env, {ErrorCode::internal, error.what()});
  }
}

NODE_API_MODULE(morselvm, initialize)

}  // namespace morsel
