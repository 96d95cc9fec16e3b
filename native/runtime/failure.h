#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <utility>

namespace morsel {

/** The codes of MorselError that native code can raise. */
enum class ErrorCode : uint8_t {
  bind,
  conversion,
  overflow,
  divisionByZero,
  input,
  io,
  limit,
  outOfMemory,
  cancelled,
  unsupported,
  constraint,
  internal,
};

inline const char* nameOf(ErrorCode code) {
  constexpr const char* kNames[] = {"BIND",      "CONVERSION",  "OVERFLOW",   "DIVISION_BY_ZERO",
                                    "INPUT",     "IO",          "LIMIT",      "OUT_OF_MEMORY",
                                    "CANCELLED", "UNSUPPORTED", "CONSTRAINT", "INTERNAL"};
  return kNames[static_cast<size_t>(code)];
}

/** Reaches JavaScript as a MorselError with the same code, message and detail. */
struct Failure : std::exception {
  using Detail = std::map<std::string, std::string>;

  Failure(ErrorCode code, std::string message, Detail detail = {})
      : code(code), message(std::move(message)), detail(std::move(detail)) {}
  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  std::string message;
  Detail detail;
};

[[noreturn]] inline void fail(ErrorCode code, std::string message, Failure::Detail detail = {}) {
  throw Failure(code, std::move(message), std::move(detail));
}

}  // namespace morsel
