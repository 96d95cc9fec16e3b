// Presents arrays that JavaScript describes through the C interface. src/sources/arrow/import.ts documents each
// function.

#include <map>

#include "addon/addon.h"
#include "addon/pin.h"
#include "arrow/arrow_table.h"
#include "arrow/feed.h"

namespace morsel {
namespace {

std::shared_ptr<Lender> lenderOf(Napi::Env env) {
  static thread_local std::map<napi_env, std::shared_ptr<Lender>> lenders;
  std::shared_ptr<Lender>& lender = lenders[env];
  if (lender) return lender;
  lender = std::make_shared<Lender>();
  env.AddCleanupHook([lender, key = static_cast<napi_env>(env)] {
    const std::unique_lock lock(lender->mutex);
    lender->isGone = true;
    lenders.erase(key);
  });
  return lender;
}

/** Makes an ArrowArray of each `ArrayData`, with its buffers copied or borrowed. */
class Producer {
 public:
  Producer(BudgetPtr budget, const Napi::Value& batches, const Napi::Value& ownerOf) : budget_(std::move(budget)) {
    if (ownerOf.IsUndefined()) return;
    ownerOf_ = ownerOf.As<Napi::Function>();
    pinned_ = pin(batches);
  }

  Owned<ArrowArray> produce(const Napi::Value& description, bool borrows) {
    const Napi::HandleScope scope(description.Env());
    const auto data = description.As<Napi::Object>();
    ArrayParts parts{.length = data.Get("length").As<Napi::Number>(),
                     .nullCount = data.Get("nullCount").As<Napi::Number>()};
    const auto buffers = data.Get("buffers").As<Napi::Array>();
    for (uint32_t index = 0; index < buffers.Length(); ++index) {
      const auto bytes = buffers.Get(index).As<Napi::Uint8Array>();
      parts.buffers.push_back(bytes.ByteLength() == 0 ? ArrowBuffer{} : borrows ? borrow(bytes) : copy(bytes));
    }
    const auto children = data.Get("children").As<Napi::Array>();
    for (uint32_t index = 0; index < children.Length(); ++index) {
      parts.children.push_back(produce(children.Get(index), borrows));
    }
    const Napi::Value dictionary = data.Get("dictionary");
    if (!dictionary.IsUndefined()) parts.dictionary = produce(dictionary, false);
    return exportArray(std::move(parts));
  }

 private:
  ArrowBuffer borrow(const Napi::Uint8Array& bytes) {
    const Napi::Value owner = ownerOf_.Call({bytes});
    if (owner.IsUndefined()) return copy(bytes);
    return {bytes.Data(), bytes.ByteLength(), owner.IsExternal() ? stateOf(owner) : pinned_};
  }

  /** Batches that share a buffer, as they do a dictionary's, share its copy. */
  ArrowBuffer copy(const Napi::Uint8Array& bytes) {
    ArrowBuffer& copied = copies_[{bytes.Data(), bytes.ByteLength()}];
    if (!copied.data) {
      const auto buffer = std::make_shared<Buffer>(budget_, bytes.ByteLength());
      copied = {std::memcpy(buffer->data(), bytes.Data(), buffer->size()), buffer->size(), buffer};
    }
    return copied;
  }

  BudgetPtr budget_;
  Napi::Function ownerOf_;
  std::shared_ptr<const void> pinned_;
  std::map<std::pair<const void*, size_t>, ArrowBuffer> copies_;
};

const Export kImportArrow("importArrow", [](const Arguments& arguments) {
  const BudgetPtr budget = budgetOf(arguments[0]);
  const auto field = std::make_shared<const ArrowField>(toSpec(arguments[1]));
  const auto descriptions = arguments[2].As<Napi::Array>();
  const bool borrows = !arguments[4].IsUndefined();
  Producer producer(budget, descriptions, arguments[4]);
  std::vector<Owned<ArrowArray>> batches;
  batches.reserve(descriptions.Length());
  for (uint32_t index = 0; index < descriptions.Length(); ++index) {
    batches.push_back(producer.produce(descriptions.Get(index), borrows));
  }
  size_t next = 0;
  Owned<ArrowArrayStream> stream =
      exportStream(field, [&] { return next < batches.size() ? std::move(batches[next++]) : Owned<ArrowArray>(); });
  const std::shared_ptr<Lender> lender = borrows ? lenderOf(arguments.Env()) : nullptr;
  const int64_t rowsBefore = arguments[3].As<Napi::Number>();
  return toHandle(arguments.Env(), std::make_shared<ArrowTable>(*stream.get(), *field, budget, lender, rowsBefore));
});

// src/sources/feed.ts documents the functions of a feed.

const Export kCreateFeed("createFeed", [](const Arguments& arguments) {
  auto listener = [callback = pin(arguments[0]), mailbox = Mailbox::of(arguments.Env())](
                      Supply::Event event, uint64_t pass, std::shared_ptr<Supply> opened) {
    mailbox->post([callback, event, pass, opened = std::move(opened)](Napi::Env env) {
      pinnedFunction(env, callback)
          .Call({Napi::Number::New(env, static_cast<int>(event)), Napi::Number::New(env, static_cast<double>(pass)),
                 opened ? toHandle(env, opened) : env.Undefined()});
    });
  };
  return toHandle(arguments.Env(), std::make_shared<Feed>(std::move(listener)));
});

const Export kSupplyFeed("supplyFeed", [](const Arguments& arguments) {
  fromHandle<Supply>(arguments[0])->add(fromHandle<ArrowTable>(arguments[1]));
  return arguments.Env().Undefined();
});

const Export kEndFeed("endFeed", [](const Arguments& arguments) {
  fromHandle<Supply>(arguments[0])->end(arguments[1].ToBoolean());
  return arguments.Env().Undefined();
});

struct Reservation : State {
  Reservation(BudgetPtr from, size_t bytes) : budget(std::move(from)), bytes(bytes) { budget->reserve(bytes); }
  ~Reservation() override { budget->release(bytes); }

  BudgetPtr budget;
  size_t bytes;
};

const Export kReserveMemory("reserveMemory", [](const Arguments& arguments) {
  const int64_t bytes = arguments[1].As<Napi::Number>();
  return toHandle(arguments.Env(), std::make_shared<Reservation>(budgetOf(arguments[0]), bytes));
});

}  // namespace
}  // namespace morsel
