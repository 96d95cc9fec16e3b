// Functions that look for one text in another.
#include "runtime/text/search.h"

#include "runtime/text/list_writer.h"
#include "runtime/text/utf8.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

const VectorFunction hasPrefix("text.starts_with", [](Call& call) {
  mapRows<bool, Text, Text>(call, [](const Text& text, const Text& prefix) { return startsWith(text, prefix); });
});

const VectorFunction hasSuffix("text.ends_with", [](Call& call) {
  mapRows<bool, Text, Text>(call,
                            [](const Text& text, const Text& suffix) { return endsWith(text.view(), suffix.view()); });
});

const VectorFunction contains("text.contains", [](Call& call) {
  mapRows<bool, Text, Text>(
      call, [](const Text& text, const Text& part) { return Needle(part.view()).find(text.view()) != kNotFound; });
});

/** In characters from 1, or 0. */
const VectorFunction position("text.position", [](Call& call) {
  mapRows<int32_t, Text, Text>(call, [](const Text& text, const Text& part) {
    const size_t offset = Needle(part.view()).find(text.view());
    return offset == kNotFound ? 0 : static_cast<int32_t>(countCharacters(text.view().substr(0, offset))) + 1;
  });
});

const VectorFunction replace("text.replace", [](Call& call) {
  writeRows<Text, Text, Text>(call, [](TextWriter& writer, const Text& text, const Text& from, const Text& to) {
    const Needle needle(from.view());
    const std::string_view bytes = text.view();
    size_t found = needle.size() == 0 ? kNotFound : needle.find(bytes);
    if (found == kNotFound) return text;
    size_t done = 0;
    for (; found != kNotFound; found = needle.find(bytes, done)) {
      writer.append(bytes.substr(done, found - done));
      writer.append(to);
      done = found + needle.size();
    }
    writer.append(bytes.substr(done));
    return writer.finish();
  });
});

/** Gives each piece to `visit` for as long as it answers true. An empty separator lies between all characters. */
template <class Visit>
void split(std::string_view text, std::string_view separator, Visit visit) {
  const Needle needle(separator);
  const auto endOf = [&](size_t begin) {
    if (!separator.empty()) return needle.find(text, begin);
    const size_t end = text.empty() ? 0 : nextCharacter(text, begin);
    return end == text.size() ? kNotFound : end;
  };
  for (size_t begin = 0;;) {
    const size_t end = endOf(begin);
    if (!visit(text.substr(begin, end - begin)) || end == kNotFound) return;
    begin = end + separator.size();
  }
}

/** Input 2 says whether to split at all. */
const VectorFunction splitAll("text.split", [](Call& call) {
  TextListWriter list(call);
  mapRows<Text, Text, Text, bool>(call, [&](const Text& text, const Text& separator, bool splits) {
    if (splits)
      split(text.view(), separator.view(), [&](std::string_view piece) { return list.add(piece), true; });
    else
      list.add(text.view());
    return list.finish();
  });
});

/** The piece with that number, from 1 or back from -1, or the empty text. */
const VectorFunction splitPart("text.split_part", [](Call& call) {
  mapRows<Text, Text, Text, int64_t>(call, [](const Text& text, const Text& separator, int64_t number) {
    if (number < 0) {
      split(text.view(), separator.view(), [&](std::string_view) { return ++number, true; });
      ++number;
    }
    Text wanted{};
    if (number <= 0) return wanted;
    split(text.view(), separator.view(), [&](std::string_view piece) {
      if (--number == 0) wanted = Text::of(piece);
      return number > 0;
    });
    return wanted;
  });
});

}  // namespace
}  // namespace morsel
