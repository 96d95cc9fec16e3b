#include <charconv>

#include "runtime/json/path.h"
#include "runtime/json/print.h"
#include "runtime/text/conversion.h"

namespace morsel::json {
namespace {

/** Describes a well-formed value as the machine bytes of a result. False stands for NULL. */
using Describe = bool (*)(std::string_view value, ByteRun& output, ByteRun& scratch);

bool asJson(std::string_view value, ByteRun& output, ByteRun& scratch) {
  printValue(output, value, scratch);
  return true;
}

bool asText(std::string_view value, ByteRun& output, ByteRun& scratch) {
  if (value[0] != '"') return value != "null" && asJson(value, output, scratch);
  output.append(Scanner().string(value.data()).text(scratch));
  return true;
}

std::string_view typeOf(std::string_view value) {
  if (value[0] == '"') return "VARCHAR";
  if (value[0] == '[') return "ARRAY";
  if (value[0] == '{') return "OBJECT";
  if (value == "null") return "NULL";
  if (value == "true" || value == "false") return "BOOLEAN";
  const auto fits = [&](auto number) {
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    return error == std::errc() && end == value.data() + value.size();
  };
  return fits(uint64_t{}) ? "UBIGINT" : fits(int64_t{}) ? "BIGINT" : "DOUBLE";
}

bool asType(std::string_view value, ByteRun& output, ByteRun& /*scratch*/) {
  output.append(typeOf(value));
  return true;
}

bool asLength(std::string_view value, ByteRun& output, ByteRun& /*scratch*/) {
  storeUnaligned(output.extend(sizeof(int128)), int128{arrayLength(value.data())});
  return true;
}

bool asKeys(std::string_view value, ByteRun& output, ByteRun& scratch) {
  if (value[0] != '{') return true;
  const auto forEachKey = [&](auto visit) {
    Scanner scanner;
    scanner.members(value.data(),
                    [&](const String& key, const char* at) { return visit(key.text(scratch)), scanner.value(at, 1); });
  };
  uint32_t count = 0;
  size_t bytes = 0;
  forEachKey([&](std::string_view key) { ++count, bytes += key.size(); });
  PackedWriter keys(output.extend(PackedWriter::sizeFor(count, Type::str, bytes)), count, Type::str);
  forEachKey([&](std::string_view key) { keys.append(key); });
  return true;
}

/** Checks one document after another, and follows a path through each in the same pass. */
class Documents {
 public:
  explicit Documents(const BudgetPtr& budget) : search(budget), padded_(budget), stops_(budget) {}

  /** Gives whether the text is JSON. The matches last until the next call. */
  bool tryFollow(std::string_view text, const Path& path) {
    padded_.clear();
    start_ = padded_.extend(text.size() + 2 * kPadding) + kPadding;
    copyBytes(start_, text);
    start_[text.size()] = '\0';
    search.matches.clear();
    search.scanner.index({start_, text.size()}, stops_);
    const char* const end = path.follow(skipBlanks(start_), 0, search);
    if (!end) return false;
    if (skipBlanks(end) == start_ + text.size()) return true;
    search.scanner.refuse(skipBlanks(end), "expected nothing after the value");
    return false;
  }

  std::string describeFault(std::string_view text) const {
    const Scanner::Fault& fault = search.scanner.fault;
    return "Malformed JSON at byte " + std::to_string(fault.at - start_) + " of " + quoteValue(text) + ": " +
           fault.problem;
  }

  Search search;

 private:
  ByteRun padded_;
  BudgetVector<uint32_t> stops_;
  char* start_ = nullptr;
};

Describe describerOf(std::string_view name) {
  if (name == "json") return asJson;
  if (name == "text") return asText;
  if (name == "type") return asType;
  return name == "length" ? asLength : asKeys;
}

/**
 * From a document and a path to a description of what lies there, and its validity. With the option `all`, the result
 * is a list with an element of the given `type` for each match.
 */
class Query : public Routine {
 public:
  explicit Query(Call& call)
      : describe_(describerOf(call.options()["result"].text())),
        all_(call.options()["all"].flag()),
        documents_(call.budget()),
        bytes_(call.budget()),
        list_(call, call.options()["type"].type()) {}

  Flow run(Call& call) override {
    const ElementOutput output(call, 0, call.count);
    auto* valid = call.output<uint8_t>(1);
    std::fill_n(valid, call.count, 0);
    forEachRow(call, [&](uint32_t row) {
      if (call.input<Text>(1)[row] != pathText_) usePath(inputBytes(call, 1, row));
      const std::string_view text = inputBytes(call, 0, row);
      if (!documents_.tryFollow(text, path_))
        fail(ErrorCode::input, documents_.describeFault(text) + ". Use json_valid to leave such values out.");
      const auto& matches = documents_.search.matches;
      if (all_) {
        for (const std::string_view match : matches) describe(match) ? list_.add(bytes_.view()) : list_.addNull();
        output.set(row, list_.finishBytes());
      } else if (!matches.empty() && describe(matches[0])) {
        output.set(row, output.type() == Type::str ? call.copyText(bytes_.view()).view() : bytes_.view());
      } else {
        return;
      }
      valid[row] = 1;
    });
    return Flow::next;
  }

 private:
  void usePath(std::string_view text) {
    path_ = Path(text);
    pathText_ = Text::of(path_.text());
    if (!all_ && path_.hasWildcard())
      fail(ErrorCode::input, "A JSON path with a wildcard must be a single constant, because its result is a list");
  }

  bool describe(std::string_view value) {
    bytes_.clear();
    return describe_(value, bytes_, documents_.search.scratch);
  }

  Describe describe_;
  bool all_;
  Documents documents_;
  Path path_;
  Text pathText_{};
  ByteRun bytes_;
  ListBuilder list_;
};
const RoutineKind<Query> query("json.query");

const VectorFunction valid("json.valid", [](Call& call) {
  Documents documents(call.budget());
  const Path root;
  mapRows<uint8_t, Text>(call, [&](const Text& text) { return documents.tryFollow(text.view(), root); });
});

/** Gives its input, or fails as a cast does. */
const VectorFunction check("json.check", [](Call& call) {
  Documents documents(call.budget());
  const Path root;
  mapRows<Text, Text>(call, [&](const Text& text) {
    if (documents.tryFollow(text.view(), root)) return text;
    fail(ErrorCode::conversion, documents.describeFault(text.view()) + ". TRY_CAST gives NULL for such values.");
  });
});

template <class In, class Print>
void printRows(Call& call, Print print) {
  ByteRun output(call.budget());
  mapRows<Text, In>(call, [&](const In& value) {
    output.clear();
    print(output, value);
    return call.copyText(output.view());
  });
}

const VectorFunction strings("json.print_string", [](Call& call) {
  printRows<Text>(call, [](ByteRun& output, const Text& text) { printString(output, text.view()); });
});

const VectorFunction floats("json.print_float", [](Call& call) { printRows<double>(call, printFloat); });

}  // namespace
}  // namespace morsel::json
