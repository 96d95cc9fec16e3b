#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/instruction.h"
#include "runtime/program.h"

namespace morsel::jit {

/** The verified loops of one pipeline, and how hard to work on them. */
struct Request {
  std::vector<std::vector<Instruction>> loops;
  bool optimize = false;
};

enum class Form : uint8_t { object, ir, assembly };

inline std::string loopName(size_t index) { return "loop" + std::to_string(index); }

/** Translates the loops for this CPU, one function for each. Safe on any thread. */
std::string translate(const Request& request, Form form);

/** Makes an object file from `translate` executable. Safe on any thread. */
std::shared_ptr<Code> link(const std::string& object, size_t loopCount);

/** Compiled code calls this for text that its views cannot order: `int32_t (head, tail, head, tail)`. */
constexpr const char* kCompareText = "morsel_compare_text";

}  // namespace morsel::jit
