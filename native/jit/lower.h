#pragma once

#include <string>

#include "jit/loop_plan.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace morsel::jit {

/** Adds the loop to the module, as a `LoopFunction`. */
llvm::Function& lowerLoop(llvm::Module& module, const std::string& name, Loop loop, const LoopPlan& plan);

}  // namespace morsel::jit
