// What src/sources/json needs of the addon. Each function is documented where it is used.

#include "addon/addon.h"
#include "formats/json/file.h"
#include "formats/json/survey.h"

namespace morsel::json {
namespace {

/// A padded copy of some text from a file, which goes on unless `isWhole`.
class Piece {
 public:
  Piece(const Napi::Value& bytes, bool isWhole, const BudgetPtr& budget) : isWhole_(isWhole) {
    const auto array = bytes.As<Napi::Uint8Array>();
    std::string_view text(reinterpret_cast<const char*>(array.Data()), array.ByteLength());
    // The start of a number may be of another kind than the whole.
    if (!isWhole) text = text.substr(0, text.find_last_not_of("0123456789+-.eE") + 1);
    buffer_ = Buffer(budget, text.size() + 2 * kPadding);
    text_ = {buffer_.as<char>() + kPadding, text.size()};
    std::fill_n(buffer_.as<char>(), kPadding, 0);
    std::fill_n(std::ranges::copy(text, text_.data()).out, kPadding, 0);
  }

  Stretch stretch() const { return {text_, {}, isWhole_ ? Stretch::Ending::input : Stretch::Ending::cut}; }

  /// An array holds the records unless another value follows it. Lines can be told only where the first record is one.
  Framing guessFraming(bool wantsLines) const {
    const char* const first = skipBlanks(text_.data());
    const char* const end = Scanner().value(first, 0);
    if (*first == '[' && !(end && *skipBlanks(end) != '\0')) return Framing::array;
    const std::string_view start(first, end ? end : skipBlanks(first + (*first == '{')));
    return wantsLines && start.find('\n') == std::string_view::npos ? Framing::lines : Framing::sequence;
  }

 private:
  bool isWhole_;
  Buffer buffer_;
  std::span<char> text_;
};

const Export createJsonFile("createJsonFile", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<File>(toSpec(arguments[0])));
});

const Export surveyJson("surveyJson", [](const Arguments& arguments) -> Napi::Value {
  const Spec request = toSpec(arguments[2]);
  const auto budget = std::make_shared<Budget>(SIZE_MAX);
  const Piece head(arguments[0], request["isWhole"].flag(), budget);
  Rules rules = Rules::of(request["rules"]);
  if (request["rules"]["framing"].text() == "auto") rules.framing = head.guessFraming(rules.skipsBrokenRecords);

  Survey survey(rules, request["survey"], budget);
  const Records& records = survey.add(head.stretch(), request["mostRecords"].size());
  const bool isPastLimit =
      survey.recordCount() == 0 && arguments[0].As<Napi::Uint8Array>().ByteLength() > rules.longestRecord;
  if (records.isBroken() && (!records.isCutShort() || isPastLimit)) throw records.failure();
  const auto probes = arguments[1].As<Napi::Array>();
  for (uint32_t index = 0; index < probes.Length(); ++index) survey.add(Piece(probes[index], true, budget).stretch());

  constexpr const char* kFramings[] = {"sequence", "lines", "array"};
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("framing", kFramings[static_cast<size_t>(rules.framing)]);
  result.Set("shape", survey.describe());
  result.Set("recordCount", static_cast<double>(survey.recordCount()));
  result.Set("recordBytes", static_cast<double>(survey.recordBytes()));
  return result;
});

}  // namespace
}  // namespace morsel::json
