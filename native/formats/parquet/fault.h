#pragma once

#include <string>

#include "runtime/failure.h"

namespace morsel::parquet {

/// These give only the problem. `placed` adds the file and the place, further up.
[[noreturn, gnu::cold]] inline void corrupt(const char* problem) { fail(ErrorCode::input, problem); }
[[noreturn, gnu::cold]] inline void corrupt(const std::string& problem) { fail(ErrorCode::input, problem); }

/// The failure as the user should see it. Those that name their file, or are not about it, stay as they are.
inline Failure placed(Failure failure, const std::string& path, const std::string& place, Failure::Detail detail = {}) {
  const ErrorCode code = failure.code;
  const bool isAboutFile = code == ErrorCode::input || code == ErrorCode::limit || code == ErrorCode::conversion ||
                           code == ErrorCode::unsupported;
  if (!isAboutFile || failure.detail.contains("file")) return failure;
  failure.message = "Cannot read Parquet file '" + path + "', " + place + ": " + failure.message + ".";
  failure.detail.merge(detail);
  failure.detail["file"] = path;
  return failure;
}

}  // namespace morsel::parquet
