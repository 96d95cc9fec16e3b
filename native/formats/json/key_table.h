#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "memory/allocator.h"

namespace morsel::json {

/// The members of one kind of object, by key and in the order of their coming. A `Member` has a `key`, and never moves.
template <class Member>
class KeyTable {
 public:
  explicit KeyTable(const BudgetPtr& budget) : members_(budget), byKey_(budget) {}

  Member* find(std::string_view key) const {
    const auto found = byKey_.find(key);
    return found == byKey_.end() ? nullptr : found->second;
  }

  template <class... Arguments>
  Member& add(Arguments&&... arguments) {
    Member& member = members_.emplace_back(std::forward<Arguments>(arguments)...);
    byKey_.emplace(member.key, &member);
    return member;
  }

  size_t size() const { return members_.size(); }
  auto begin() { return members_.begin(); }
  auto end() { return members_.end(); }

 private:
  using Entry = std::pair<const std::string_view, Member*>;

  std::deque<Member, BudgetAllocator<Member>> members_;
  std::unordered_map<std::string_view, Member*, std::hash<std::string_view>, std::equal_to<>, BudgetAllocator<Entry>>
      byKey_;
};

using Key = std::basic_string<char, std::char_traits<char>, BudgetAllocator<char>>;

}  // namespace morsel::json
