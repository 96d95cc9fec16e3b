#pragma once

#include <llvm/Support/Error.h>

#include "runtime/failure.h"

namespace morsel::jit {

inline void check(llvm::Error error) {
  if (error) fail(ErrorCode::internal, "LLVM failed: " + llvm::toString(std::move(error)));
}

template <class T>
T valueOf(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

}  // namespace morsel::jit
