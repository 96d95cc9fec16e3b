#pragma once

#include <string>
#include <string_view>

namespace morsel {

/// How many bytes at the start are valid UTF-8.
size_t validUtf8Prefix(std::string_view text);

/// The start of a value, as one line of valid UTF-8.
std::string excerpt(std::string_view value);

}  // namespace morsel
