#include "addon/addon.h"
#include "spill/medium.h"

namespace morsel {
namespace {

const Export failAfterSpillWrites("failAfterSpillWrites", [](const Arguments& arguments) {
  TemporaryFile::failAfterWrites(arguments[0].As<Napi::Number>().Int64Value());
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel
