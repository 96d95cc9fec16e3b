#include "addon/addon.h"
#include "memory/tripwire.h"

namespace morsel {
namespace {

const Export failSpillWrite("failSpillWrite", [](const Arguments& arguments) -> Napi::Value {
  return Napi::Boolean::New(arguments.Env(), spillTripwire.set(toSpec(arguments[0]).integer()));
});

const Export failAllocation("failAllocation", [](const Arguments& arguments) -> Napi::Value {
  return Napi::Boolean::New(arguments.Env(),
                            allocationTripwire.set(toSpec(arguments[1]).integer(), budgetOf(arguments[0]).get()));
});

}  // namespace
}  // namespace morsel
