// What src/sources/files/repairs.ts needs of the addon.

#include "addon/addon.h"
#include "formats/text_file_state.h"

namespace morsel {
namespace {

Napi::Object describe(Napi::Env env, const RowLog::Summary& summary) {
  Napi::Array rows = Napi::Array::New(env);
  for (const auto& [line, problem] : summary.first) {
    Napi::Object row = Napi::Object::New(env);
    row.Set("line", static_cast<double>(line));
    row.Set("problem", problem);
    rows.Set(rows.Length(), row);
  }
  Napi::Object log = Napi::Object::New(env);
  log.Set("count", static_cast<double>(summary.count));
  log.Set("rows", rows);
  return log;
}

const Export repairsOf("repairsOf", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), fromHandle<TextFileState>(arguments[0])->repairs);
});

const Export takeRepairs("takeRepairs", [](const Arguments& arguments) -> Napi::Value {
  const auto repairs = fromHandle<Repairs>(arguments[0]);
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("skipped", describe(arguments.Env(), repairs->skipped.take()));
  result.Set("padded", describe(arguments.Env(), repairs->padded.take()));
  return result;
});

}  // namespace
}  // namespace morsel
