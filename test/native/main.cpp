#include <map>
#include <string>

#include "check.h"

namespace {

std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> byName;
  return byName;
}

}  // namespace

morsel::test::Case::Case(const char* name, void (*body)()) { cases().emplace(name, body); }

int main(int argumentCount, char** arguments) {
  if (argumentCount > 1) {
    cases().at(arguments[1])();
    return 0;
  }
  for (const auto& [name, body] : cases()) std::puts(name.c_str());
}
