// What src/vm/timeline.ts needs, and documents.

#include "addon/addon.h"
#include "runtime/execution.h"
#include "runtime/pipeline_run.h"
#include "runtime/trace.h"

namespace morsel {
namespace {

const Export createTrace("createTrace", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<Trace>());
});

const Export tracePipeline("tracePipeline", [](const Arguments& arguments) {
  fromHandle<Execution>(arguments[0])->run().traceTo(fromHandle<Trace>(arguments[1]), arguments[2].As<Napi::Number>());
  return arguments.Env().Undefined();
});

const Export traceSpans("traceSpans", [](const Arguments& arguments) -> Napi::Value {
  const auto trace = fromHandle<Trace>(arguments[0]);
  const auto toMs = [&](uint64_t time) { return static_cast<double>(time - trace->origin()) / 1e6; };
  Napi::Array spans = Napi::Array::New(arguments.Env());
  uint32_t count = 0;
  for (const Trace::Span& span : trace->spans()) {
    Napi::Object object = Napi::Object::New(arguments.Env());
    object.Set("startMs", toMs(span.start));
    object.Set("endMs", toMs(span.end));
    object.Set("worker", span.worker);
    object.Set("pipeline", span.pipeline);
    object.Set("tier", span.tier);
    object.Set("morsels", static_cast<double>(span.morsels));
    object.Set("spilledBytes", static_cast<double>(span.spilledBytes));
    spans.Set(count++, object);
  }
  return spans;
});

}  // namespace
}  // namespace morsel
