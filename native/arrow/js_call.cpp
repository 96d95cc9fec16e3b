// Calls of JavaScript functions from a pipeline. src/functions/javascript/call.ts documents each export.

#include <algorithm>
#include <atomic>
#include <thread>

#include "addon/addon.h"
#include "addon/pin.h"
#include "addon/typed_array.h"
#include "arrow/array_builder.h"
#include "arrow/arrow_table.h"
#include "arrow/flat_batch.h"
#include "runtime/nested/elements.h"
#include "runtime/routine.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

/** One vector's arguments on their way to JavaScript, and its results on their way back. */
struct Question : State {
  Owned<ArrowArray> arguments;
  std::shared_ptr<const ArrowTable> results;
  /** In the place of `results`, where they are all numbers. */
  std::vector<double> numbers;
  /** Which pair of the call's outputs the results are for. */
  size_t form = 0;
  std::atomic<bool> isAnswered = false;
};

/** Whoever answers the questions of one call site. */
struct Callee : State {
  /** Safe on any thread. */
  std::function<void(std::shared_ptr<Question>)> ask;
};

void expectMatch(bool holds) {
  if (!holds) fail(ErrorCode::internal, "A function's results do not match its call");
}

/**
 * Sends the rows that its guard lets through to JavaScript, and blocks until their results are there. Its inputs and
 * its outputs are pairs of values and validity. An answer fills one pair of the outputs, and the others are NULL.
 */
class JsCall final : public Routine {
 public:
  explicit JsCall(Call& call) : field_(call.options()["field"]), rows_(call.budget(), kRowsBytes) {
    columns_.reserve(field_.children.size());
    for (const ArrowField& field : field_.children) columns_.emplace_back(field, call.budget());
  }

  Flow run(Call& call) override {
    if (!question_) {
      count_ = call.guard() ? selectTrue(call.guard(), call.count, rows()) : call.count;
      if (count_ > 0) ask(call);
    }
    if (question_ && !question_->isAnswered.load(std::memory_order_acquire)) return Flow::blocked;
    // Text may point into the results, so they last until the next vector.
    answered_ = std::move(question_);
    for (size_t output = 0; output < call.outputCount(); ++output) {
      const bool isFilled = answered_ && answered_->form == output / 2 && count_ == call.count;
      if (!isFilled) std::memset(call.output<std::byte>(output), 0, call.count * widthOf(call.outputType(output)));
    }
    if (answered_) readResults(call);
    return Flow::next;
  }

 private:
  static constexpr size_t kRowsBytes = kVectorSize * sizeof(int32_t) + Buffer::kAlignment;

  int32_t* rows() const { return reinterpret_cast<int32_t*>(rows_.data()); }

  std::byte* allocate(Call& call, size_t width) const {
    return call.scratch().allocate(count_ * width, Buffer::kAlignment);
  }

  const std::byte* gather(Call& call, size_t input) const {
    const auto* values = call.input<std::byte>(input);
    if (count_ == call.count) return values;
    std::byte* dense = allocate(call, widthOf(call.inputType(input)));
    withWord(call.inputType(input), [&]<class Word>(Word) {
      for (size_t row = 0; row < count_; ++row)
        std::memcpy(dense + row * sizeof(Word), values + rows()[row] * sizeof(Word), sizeof(Word));
    });
    return dense;
  }

  void scatter(Call& call, size_t output, const std::byte* dense) const {
    auto* values = call.output<std::byte>(output);
    withWord(call.outputType(output), [&]<class Word>(Word) {
      for (size_t row = 0; row < count_; ++row)
        std::memcpy(values + rows()[row] * sizeof(Word), dense + row * sizeof(Word), sizeof(Word));
    });
  }

  void ask(Call& call) {
    ArrayParts parts{.length = count_, .buffers = {ArrowBuffer{}}};
    for (size_t column = 0; column < columns_.size(); ++column) {
      const auto* valid = reinterpret_cast<const uint8_t*>(gather(call, 2 * column + 1));
      columns_[column].append(gather(call, 2 * column), valid, count_);
      parts.children.push_back(columns_[column].finish());
    }
    question_ = std::make_shared<Question>();
    // The same room again is still in the cache.
    if (answered_) question_->numbers = std::move(answered_->numbers);
    question_->arguments = exportArray(std::move(parts));
    call.state<Callee>().ask(question_);
  }

  void readResults(Call& call) const {
    const size_t output = 2 * answered_->form;
    const Type type = call.outputType(output);
    const bool isDense = count_ == call.count;
    std::byte* values = isDense ? call.output<std::byte>(output) : allocate(call, widthOf(type));
    std::byte* valid = isDense ? call.output<std::byte>(output + 1) : allocate(call, 1);
    std::memset(valid, 1, count_);
    if (answered_->results)
      readTable(*answered_->results, type, values, reinterpret_cast<uint8_t*>(valid), call.scratch());
    else
      readNumbers(answered_->numbers, type, values);
    if (isDense) return;
    scatter(call, output, values);
    scatter(call, output + 1, valid);
  }

  void readTable(const ArrowTable& table, Type type, std::byte* values, uint8_t* valid, Arena& arena) const {
    expectMatch(table.rowCount() == count_ && table.batchAt(0).columns.at(0)->type() == type);
    for (size_t row = 0; row < count_;) {
      const ArrowTable::Batch& batch = table.batchAt(row);
      const auto length = static_cast<size_t>(batch.array->length);
      batch.columns[0]->read(0, length, values + row * widthOf(type), valid + row, arena);
      row += length;
    }
  }

  void readNumbers(const std::vector<double>& numbers, Type type, std::byte* values) const {
    expectMatch(numbers.size() == count_ && (type == Type::f64 || type == Type::i64));
    if (type == Type::f64)
      std::ranges::copy(numbers, reinterpret_cast<double*>(values));
    else
      std::ranges::transform(numbers, reinterpret_cast<int64_t*>(values),
                             [](double whole) { return static_cast<int64_t>(whole); });
  }

  const ArrowField field_;
  std::vector<ArrayBuilder> columns_;
  /** The positions of the `count_` rows that the question is about, unless those are all. */
  Buffer rows_;
  uint32_t count_ = 0;
  std::shared_ptr<Question> question_;
  std::shared_ptr<Question> answered_;
};

const RoutineKind<JsCall> kJsCall("js.call");

const Export kCreateCallee("createCallee", [](const Arguments& arguments) {
  const auto callee = std::make_shared<Callee>();
  callee->ask = [listener = pin(arguments[0]), mailbox = Mailbox::of(arguments.Env()), home = arguments.Env(),
                 thread = std::this_thread::get_id()](std::shared_ptr<Question> asked) {
    const auto letter = [listener, question = std::move(asked)](Napi::Env env) {
      pinnedFunction(env, listener).Call({toHandle(env, question)});
    };
    // A turn of the event loop costs more than a vector of simple calls.
    if (std::this_thread::get_id() == thread)
      letter(home);
    else
      mailbox->post(letter);
  };
  return toHandle(arguments.Env(), callee);
});

const Export kTakeArguments("takeArguments", [](const Arguments& arguments) -> Napi::Value {
  FlatBatch batch(std::move(fromHandle<Question>(arguments[0])->arguments));
  return batch.writeReusing(arguments[1].As<Napi::ArrayBuffer>());
});

const Export kAnswerQuestion("answerQuestion", [](const Arguments& arguments) {
  const auto question = fromHandle<Question>(arguments[0]);
  if (arguments[1].IsTypedArray()) {
    const std::span<double> numbers = elementsOf<double>(arguments[1]);
    question->numbers.assign(numbers.begin(), numbers.end());
  } else {
    question->results = fromHandle<ArrowTable>(arguments[1]);
  }
  question->form = arguments[2].ToNumber().Uint32Value();
  question->isAnswered.store(true, std::memory_order_release);
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel
