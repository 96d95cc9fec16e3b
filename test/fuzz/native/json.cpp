// Surveys and scans a JSON file, whose last bytes choose the framing and the types of the keys "a" to "d". Rows and
// errors must not depend on where the morsels are cut.

#include "formats/json/file.h"
#include "formats/json/survey.h"
#include "scan.h"

using namespace morsel;
using namespace morsel::test;

namespace {

constexpr int kDeepest = 3;

/// Stands in for src/sources/json/plan.ts.
class Planner {
 public:
  explicit Planner(FuzzedDataProvider& input) {
    for (uint8_t& choice : choices_) choice = input.ConsumeIntegral<uint8_t>();
  }

  Spec plan(const char* key, size_t position, int depth) {
    constexpr std::pair<const char*, const char*> kKinds[] = {
        {"json", "str"},     {"string", "str"}, {"integer", "i64"}, {"real", "f64"},
        {"boolean", "bool"}, {"blank", "str"},  {"parsed", ""},     {"hugeInteger", "i128"},
        {"list", "str"},     {"map", "str"},    {"object", "str"}};
    const uint8_t choice = next();
    const auto [kind, machine] = kKinds[choice / 2 % (std::size(kKinds) - (depth == kDeepest ? 3 : 0))];
    return node(kind, machine, key, position, depth, choice % 2 == 1);
  }

  Spec node(std::string_view kind, const char* machine, const char* key, size_t position, int depth, bool isGuessed) {
    const Spelling* spelling = kind == "parsed"    ? &kSpellings[1 + next() % (std::size(kSpellings) - 1)]
                               : isGuessed         ? nullptr
                               : kind == "integer" ? &kSpellings[1]
                               : kind == "real"    ? &kSpellings[2]
                                                   : nullptr;
    std::vector<Spec> members;
    for (const char* name : {"a", "b", "c", "d"})
      if (kind == "object" && (depth == 0 || members.size() < 2))
        members.push_back(plan(name, members.size(), depth + 1));
    return record({{"kind", kind},
                   {"key", key},
                   {"position", position},
                   {"column", key},
                   {"path", key},
                   {"isGuessed", isGuessed},
                   {"machine", spelling ? spelling->machine : machine},
                   {"typeName", kind},
                   {"parser", spelling ? spelling->spec(isGuessed) : Spec()},
                   {"item", kind == "list" || kind == "map" ? plan("", 0, depth + 1) : Spec()},
                   {"members", Spec::ofList(std::move(members))}});
  }

 private:
  uint8_t next() { return choices_[taken_++ % choices_.size()]; }

  std::array<uint8_t, 11> choices_{};
  size_t taken_ = 0;
};

void survey(const json::File& file, std::string_view text) {
  std::vector<char> padded(text.size() + 2 * json::kPadding);
  std::ranges::copy(text, padded.begin() + json::kPadding);
  json::Survey survey(file.rules, file.surveySettings, std::make_shared<Budget>(SIZE_MAX));
  const json::Records& records = survey.add({std::span(padded).subspan(json::kPadding, text.size())});
  if (records.isBroken()) records.failure();
  survey.describe();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  auto choices = input.ConsumeIntegral<uint16_t>();
  const auto take = [&](int count) { return std::exchange(choices, choices / count) % count; };
  const size_t smallMorsel = 8 + input.ConsumeIntegral<uint8_t>();
  Planner planner(input);
  const std::string text = input.ConsumeRemainingBytesAsString();

  const std::string_view framing = std::array{"sequence", "lines", "array"}[take(3)];
  const Spec rules = record({{"path", "input"},
                             {"framing", framing},
                             {"longestRecord", take(4) == 3 ? 100 : 1 << 20},
                             {"skipsBrokenRecords", take(2) && framing == "lines"}});
  const bool hasRecords = take(2) == 0;
  const Spec root = hasRecords ? planner.node("object", "str", "", 0, 0, take(2)) : planner.plan("json", 0, 1);
  std::vector<Type> types;
  for (const Spec& column : hasRecords ? root["members"].items() : std::vector{root})
    types.push_back(column["machine"].type());
  const Spec decoding = record({{"root", root}, {"hasRecords", hasRecords}, {"repeats", take(3)}});
  static const Spec kSurvey = record(
      {{"spellings", list({kSpellings[3].spec(true), kSpellings[4].spec(true)})}, {"mostKeys", 8}, {"deepest", 4}});

  const auto open = [&](size_t largestMorsel) {
    return std::make_shared<json::File>(
        record({{"origin", record({{"path", "input"}, {"head", text}})},
                {"format", record({{"path", "input"}, {"compression", "none"}, {"encoding", ""}})},
                {"rules", rules},
                {"decoding", decoding},
                {"survey", kSurvey},
                {"firstByte", 0},
                {"largestMorsel", largestMorsel},
                {"leastReview", 0}}));
  };
  const auto whole = open(1 << 15);
  survey(*whole, text);
  expectSame(scan("json.scan", whole, types), scan("json.scan", open(smallMorsel), types));
  return 0;
}
