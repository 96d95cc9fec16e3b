// What src/sinks/destinations/scratch.ts needs. A worker thread that is terminated runs no more JavaScript.

#include <filesystem>
#include <set>

#include "addon/addon.h"

namespace morsel {
namespace {

/** Paths that are removed when their JS thread ends, as the main one does on `exit`. */
struct Unfinished {
  ~Unfinished() {
    std::error_code ignored;
    for (const std::filesystem::path& path : paths) std::filesystem::remove_all(path, ignored);
  }

  std::set<std::filesystem::path> paths;
};

const Export removeAtEnd("removeAtEnd", [](const Arguments& arguments) {
  thread_local Unfinished unfinished;
  const std::filesystem::path path = arguments[0].As<Napi::String>().Utf8Value();
  if (arguments[1].ToBoolean())
    unfinished.paths.insert(path);
  else
    unfinished.paths.erase(path);
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel
