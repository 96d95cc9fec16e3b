#include <map>
#include <string>

#include "runtime/failure.h"
#include "runtime/routine.h"
#include "runtime/state.h"

namespace morsel {
namespace {

template <class Entry>
std::map<std::string, Entry, std::less<>>& entries() {
  static auto* map = new std::map<std::string, Entry, std::less<>>;  // workers may outlive static destructors
  return *map;
}

template <class Entry>
const Entry& find(std::string_view name) {
  const auto found = entries<Entry>().find(name);
  if (found == entries<Entry>().end()) fail(ErrorCode::internal, "The runtime has no " + std::string(name));
  return found->second;
}

}  // namespace

void registerState(std::string_view kind, StateFactory factory) { entries<StateFactory>().emplace(kind, factory); }
StateFactory findState(std::string_view kind) { return find<StateFactory>(kind); }
void registerRoutine(std::string_view name, RoutineEntry entry) { entries<RoutineEntry>().emplace(name, entry); }
const RoutineEntry& findRoutine(std::string_view name) { return find<RoutineEntry>(name); }

}  // namespace morsel
