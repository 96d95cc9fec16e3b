// The text form of nested values: `[1, 'a,b']`, `{'x': 1}`, `(1, 2)` and `{key=value}`.

#include <array>
#include <optional>
#include <string>

#include "runtime/nested/elements.h"
#include "runtime/text/ascii.h"
#include "runtime/text/conversion.h"
#include "runtime/text/writer.h"

namespace morsel {
namespace {

bool isQuote(char byte) { return byte == '\'' || byte == '"'; }

bool spellsNull(std::string_view text) {
  return text.size() == 4 && (loadUnaligned<uint32_t>(text.data()) | 0x20202020) == loadUnaligned<uint32_t>("null");
}

bool needsQuotes(std::string_view text) {
  static constexpr auto kSpecial = [] {
    std::array<bool, 256> special{};
    for (const char byte : std::string_view("\"'(),:=[\\]{}")) special[static_cast<uint8_t>(byte)] = true;
    return special;
  }();
  return text.empty() || isSpace(text.front()) || isSpace(text.back()) || spellsNull(text) ||
         std::ranges::any_of(text, [](char byte) { return kSpecial[static_cast<uint8_t>(byte)]; });
}

/** Quotes a text that would not read back as one element. */
const VectorFunction quote("nested.quote", [](Call& call) {
  writeRows<Text>(call, [](TextWriter& writer, const Text& text) {
    if (!needsQuotes(text.view())) return text;
    char* next = writer.reserve(size_t{text.size()} * 2 + 2);
    *next++ = '\'';
    for (const char byte : text.view()) {
      if (byte == '\'' || byte == '\\') *next++ = '\\';
      *next++ = byte;
    }
    *next++ = '\'';
    return writer.finish(next);
  });
});

/** Joins the texts of a list that are not NULL with a separator, between the options `open` and `close`. */
const VectorFunction join("list.join", [](Call& call) {
  const std::string_view open = call.options()["open"].text();
  const std::string_view close = call.options()["close"].text();
  writeRows<Text, Text>(call, [&](TextWriter& writer, const Text& value, const Text& separator) {
    const Packed list(value.view());
    writer.append(open);
    bool isFirst = true;
    for (uint32_t index = 0; index < list.count(); ++index) {
      if (!list.valid(index)) continue;
      if (!std::exchange(isFirst, false)) writer.append(separator);
      writer.append(list.element(index, Type::str));
    }
    writer.append(close);
    return writer.finish();
  });
});

/** Reads one level of a nested value, and leaves its parts as texts. */
class Splitter {
 public:
  explicit Splitter(Call& call)
      : call_(call), parts_(call, Type::str), pair_(call, Type::str), closers_(call.budget()) {}

  bool list(std::string_view text, Text& result) {
    const bool parsed = items(text, "[]", [&] { return addPart(parts_); });
    result = parts_.finish();
    return parsed;
  }

  bool map(std::string_view text, Text& result) {
    const bool parsed = items(text, "{}", [&] {
      Part key;
      if (!take('=', key) || !skip('=')) return false;
      add(pair_, key);
      const bool hasValue = addPart(pair_);
      parts_.add(pair_.finishBytes());
      return hasValue;
    });
    result = parts_.finish();
    return parsed;
  }

  /** A field that is left out is NULL. */
  bool record(std::string_view text, const std::vector<Spec>& names, Text& result) {
    fields_.assign(names.size(), std::nullopt);
    size_t place = 0;
    const auto byPlace = [&] { return place < names.size() ? take(',', fields_[place++]) : rest_.empty(); };
    const auto byName = [&] {
      Part name;
      if (!take(':', name) || !skip(':')) return false;
      const auto found = std::ranges::find(names, name.value_or("NULL"), &Spec::text);
      return found != names.end() && take(',', fields_[found - names.begin()]);
    };
    if (!(trimSpace(text).starts_with('(') ? items(text, "()", byPlace) : items(text, "{}", byName))) return false;
    for (const Part& field : fields_) add(parts_, field);
    result = parts_.finish();
    return true;
  }

 private:
  using Part = std::optional<std::string_view>;

  static void add(ListBuilder& builder, const Part& part) { part ? builder.add(*part) : builder.addNull(); }

  template <class ReadItem>
  bool items(std::string_view text, std::string_view brackets, ReadItem readItem) {
    text = trimSpace(text);
    if (text.size() < 2 || text.front() != brackets[0] || text.back() != brackets[1]) return false;
    rest_ = trimSpace(text.substr(1, text.size() - 2));
    if (rest_.empty()) return true;
    while (readItem())
      if (!skip(',')) return true;
    return false;
  }

  bool skip(char byte) {
    if (!rest_.starts_with(byte)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool addPart(ListBuilder& builder) {
    Part part;
    if (!take(',', part)) return false;
    add(builder, part);
    return true;
  }

  /** Reads up to `stop`. Quotes and escapes are taken off, except within brackets, which are a later level's. */
  bool take(char stop, Part& part) {
    rest_ = trimSpace(rest_);
    closers_.clear();
    char quote = 0;
    size_t at = 0;
    size_t kept = 0;
    for (; at < rest_.size() && (quote || !closers_.empty() || rest_[at] != stop); ++at) {
      const char byte = rest_[at];
      const bool isInner = !closers_.empty();
      if (byte == '\\' && at + 1 < rest_.size() && (quote || isQuote(rest_[at + 1]))) {
        if (isInner) text_.append(byte);
        text_.append(rest_[++at]);
      } else if (quote ? byte == quote : isQuote(byte)) {
        quote = quote ? '\0' : byte;
        if (isInner) text_.append(byte);
      } else {
        text_.append(byte);
        if (!quote && !trackBracket(byte)) return text_.finishBytes(), false;
      }
      if (!isSpace(byte)) kept = text_.written().size();
    }
    part = text_.finishBytes().substr(0, kept);
    if (spellsNull(trimSpace(rest_.substr(0, at)))) part.reset();
    rest_.remove_prefix(at);
    return !quote && closers_.empty();
  }

  /** False for the end of a list that was never opened. */
  bool trackBracket(char byte) {
    if (byte == '[' || byte == '{' || byte == '(')
      closers_.push_back(byte == '[' ? ']' : byte == '{' ? '}' : ')');
    else if (!closers_.empty() && byte == closers_.back())
      closers_.pop_back();
    else if (closers_.empty() && byte == ']')
      return false;
    return true;
  }

  Call& call_;
  ListBuilder parts_;
  ListBuilder pair_;
  TextWriter text_{call_};
  BudgetVector<char> closers_;
  std::vector<Part> fields_;
  std::string_view rest_;
};

const VectorFunction splitList("nested.split_list", [](Call& call) {
  Splitter splitter(call);
  parseRows<Text>(call, [&](std::string_view text, Text& result) { return splitter.list(text, result); });
});

const VectorFunction splitMap("nested.split_map", [](Call& call) {
  Splitter splitter(call);
  parseRows<Text>(call, [&](std::string_view text, Text& result) { return splitter.map(text, result); });
});

const VectorFunction splitStruct("nested.split_struct", [](Call& call) {
  Splitter splitter(call);
  const std::vector<Spec>& names = call.options()["names"].items();
  parseRows<Text>(call, [&](std::string_view text, Text& result) { return splitter.record(text, names, result); });
});

}  // namespace
}  // namespace morsel
