#include "addon/addon.h"
#include "addon/typed_array.h"
#include "formats/write/writer.h"

namespace morsel::write {
namespace {

const Export setWriterFormat("setWriterFormat", [](const Arguments& arguments) {
  const auto writer = fromHandle<Writer>(arguments[0]);
  const Spec spec = toSpec(arguments[1]);
  const std::string& kind = spec["kind"].text();
  const auto create = kind == "parquet" ? parquetFormat : kind == "arrow" ? arrowFormat : linesFormat;
  writer->setFormat(create(spec, writer->budget()));
  return arguments.Env().Undefined();
});

const Export takeWritten("takeWritten", [](const Arguments& arguments) -> Napi::Value {
  const Napi::Env env = arguments.Env();
  Napi::Array stretches = Napi::Array::New(env);
  uint32_t index = 0;
  for (const auto& [key, size] : fromHandle<Writer>(arguments[0])->take(elementsOf<char>(arguments[1]))) {
    Napi::Object stretch = Napi::Object::New(env);
    stretch.Set("key", key);
    stretch.Set("size", static_cast<double>(size));
    stretches.Set(index++, stretch);
  }
  return stretches;
});

const Export writtenRows("writtenRows", [](const Arguments& arguments) -> Napi::Value {
  return Napi::Number::New(arguments.Env(), static_cast<double>(fromHandle<Writer>(arguments[0])->rowCount()));
});

}  // namespace
}  // namespace morsel::write
