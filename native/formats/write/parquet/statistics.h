#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace morsel::write {

/** A value, in its stored form, that no value of a page or chunk lies beyond. */
struct Bound {
  std::string bytes;
  bool isExact = true;
};

struct Statistics {
  size_t nullCount = 0;
  /** For floats only. */
  std::optional<size_t> nanCount;
  std::optional<Bound> min;
  std::optional<Bound> max;
};

/** Short bounds for a long value. Those of UTF-8 text are UTF-8 too. Some values have no short bound above them. */
Bound boundBelow(std::string_view value, bool isUtf8);
std::optional<Bound> boundAbove(std::string_view value, bool isUtf8);

}  // namespace morsel::write
