// What src/sources/memory-table/version.ts calls.

#include "addon/addon.h"
#include "storage/load.h"
#include "storage/sampling.h"

namespace morsel::storage {
namespace {

std::shared_ptr<Version> versionOf(const Arguments& arguments) { return fromHandle<Version>(arguments[0]); }
uint32_t countAt(const Arguments& arguments, size_t index) { return arguments[index].As<Napi::Number>(); }

Napi::Value toBigInt(Napi::Env env, int128 value) {
  const uint128 magnitude = value < 0 ? -static_cast<uint128>(value) : value;
  const std::array words{static_cast<uint64_t>(magnitude), static_cast<uint64_t>(magnitude >> 64)};
  return Napi::BigInt::New(env, value < 0 ? 1 : 0, words.size(), words.data());
}

const Export createTable("createTable", [](const Arguments& arguments) {
  auto schema = std::make_shared<Schema>(toSpec(arguments[1]), budgetOf(arguments[0]));
  return toHandle(arguments.Env(), std::make_shared<Version>(std::move(schema)));
});

const Export stageTable("stageTable", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), Load::stage(fromHandle<Load>(arguments[1]), *versionOf(arguments)));
});

const Export commitTable("commitTable", [](const Arguments& arguments) {
  const auto version = versionOf(arguments);
  version->commit();
  return toHandle(arguments.Env(), version);
});

const Export sampleTable("sampleTable", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), sample(*versionOf(arguments), countAt(arguments, 1)));
});

const Export tableRows("tableRows", [](const Arguments& arguments) -> Napi::Value {
  return Napi::Number::New(arguments.Env(), static_cast<double>(versionOf(arguments)->rows()));
});

const Export summarizeColumn("summarizeColumn", [](const Arguments& arguments) -> Napi::Value {
  const ColumnSummary summary = versionOf(arguments)->summary(countAt(arguments, 1));
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("encoding", std::string(kEncodingNames[static_cast<size_t>(summary.encoding)]));
  result.Set("scale", summary.scale);
  result.Set("min", toBigInt(arguments.Env(), summary.bounds.min));
  result.Set("max", toBigInt(arguments.Env(), summary.bounds.max));
  result.Set("nulls", static_cast<double>(summary.nulls));
  result.Set("sketched", summary.sketch.estimate());
  return result;
});

const Export surveyColumn("surveyColumn", [](const Arguments& arguments) -> Napi::Value {
  const Survey seen = survey(*versionOf(arguments), countAt(arguments, 1), countAt(arguments, 2));
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("values", seen.values);
  result.Set("distinct", seen.distinct);
  result.Set("singletons", seen.singletons);
  result.Set("descents", seen.descents);
  result.Set("min", seen.min);
  result.Set("max", seen.max);
  return result;
});

}  // namespace
}  // namespace morsel::storage
