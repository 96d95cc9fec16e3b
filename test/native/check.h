// A driver lists its cases when run with no arguments, and runs the one that it is given. vitest does the rest.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace morsel::test {

struct Case {
  Case(const char* name, void (*body)());
};

inline void check(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
  std::_Exit(1);
}

}  // namespace morsel::test

#define CHECK(...) ::morsel::test::check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#define TEST(name)                                            \
  static void name();                                         \
  static const ::morsel::test::Case name##Case(#name, &name); \
  static void name()
