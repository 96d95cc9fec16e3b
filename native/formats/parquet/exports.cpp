// What src/sources/parquet needs of the addon. src/sources/parquet/addon.ts documents it.

#include <algorithm>
#include <array>
#include <ranges>

#include "addon/addon.h"
#include "formats/instructions.h"
#include "formats/parquet/file.h"
#include "formats/parquet/survey.h"

namespace morsel::parquet {
namespace {

/// A smaller footer is parsed sooner than a worker could be woken.
constexpr size_t kLargeFooter = size_t{1} << 20;
constexpr size_t kSurveyBytes = size_t{64} << 20;

constexpr size_t kNumbers = 11;

std::array<int64_t, kNumbers> numbersOf(const SchemaElement& e) {
  return {e.type,      e.typeLength,  e.repetition, e.children, e.convertedType, e.scale,
          e.precision, e.logicalType, e.unit,       e.bitWidth, int64_t{e.flag}};
}

bool haveSameSchema(const Footer& a, const Footer& b) {
  return a.createdBy == b.createdBy && std::ranges::equal(a.schema, b.schema, [](const auto& one, const auto& other) {
           return one.name == other.name && numbersOf(one) == numbersOf(other);
         });
}

Napi::Value describeSchema(Napi::Env env, const Footer& footer) {
  Napi::Array names = Napi::Array::New(env, footer.schema.size());
  Napi::Int32Array numbers = Napi::Int32Array::New(env, footer.schema.size() * kNumbers);
  int32_t* next = numbers.Data();
  for (uint32_t index = 0; index < footer.schema.size(); ++index) {
    const SchemaElement& element = footer.schema[index];
    names.Set(index, Napi::String::New(env, element.name.data(), element.name.size()));
    for (const int64_t number : numbersOf(element)) {
      *next++ = static_cast<int32_t>(std::clamp<int64_t>(number, -1, INT32_MAX));
    }
  }
  Napi::Object result = Napi::Object::New(env);
  result.Set("names", names);
  result.Set("numbers", numbers);
  result.Set("createdBy", std::string(footer.createdBy.substr(0, 256)));
  return result;
}

Napi::Value describe(Napi::Env env, const std::shared_ptr<Footer>& footer, const Footer* sibling) {
  Napi::Array groupRows = Napi::Array::New(env, footer->groupCount());
  for (uint32_t group = 0; group < footer->groupCount(); ++group)
    groupRows.Set(group, static_cast<double>(footer->groupRows[group]));
  Napi::Object result = Napi::Object::New(env);
  result.Set("handle", toHandle(env, footer));
  result.Set("groupRows", groupRows);
  if (!sibling || !haveSameSchema(*sibling, *footer)) result.Set("schema", describeSchema(env, *footer));
  return result;
}

const Export parseFooter("parseParquetFooter", [](const Arguments& arguments) -> Napi::Value {
  const auto array = arguments[0].As<Napi::Uint8Array>();
  std::string bytes(reinterpret_cast<const char*>(array.Data()), array.ByteLength());
  const uint64_t offset = toSpec(arguments[1]).size();
  std::string path = toSpec(arguments[2]).text();
  const auto sibling = arguments[3].IsUndefined() ? nullptr : fromHandle<Footer>(arguments[3]);
  const bool isLarge = bytes.size() >= kLargeFooter;
  auto parse = [bytes = std::move(bytes), offset, path = std::move(path), sibling]() mutable -> Completion {
    return [footer = std::make_shared<Footer>(std::move(bytes), offset, path), sibling](Napi::Env env) {
      return describe(env, footer, sibling.get());
    };
  };
  return isLarge ? runOnWorker(arguments.Env(), std::move(parse)) : parse()(arguments.Env());
});

const Export promisesNoNulls("parquetPromisesNoNulls", [](const Arguments& arguments) -> Napi::Value {
  const auto footer = fromHandle<Footer>(arguments[0]);
  const size_t leaf = toSpec(arguments[1]).size();
  const auto hasNone = [&](size_t group) { return footer->chunk(group, leaf).statistics.nulls == 0; };
  return Napi::Boolean::New(arguments.Env(), std::ranges::all_of(std::views::iota(0UZ, footer->groupCount()), hasNone));
});

const Export summarizeLeaf("summarizeParquetLeaf", [](const Arguments& arguments) -> Napi::Value {
  const auto footer = fromHandle<Footer>(arguments[0]);
  const Leaf leaf = Leaf::of(toSpec(arguments[1]));
  const LeafSummary summary = LeafSummary::of(*footer, leaf);
  Napi::Object result = Napi::Object::New(arguments.Env());
  if (summary.nulls) result.Set("nulls", static_cast<double>(*summary.nulls));
  if (summary.min) result.Set("min", *summary.min);
  if (summary.max) result.Set("max", *summary.max);
  result.Set("isClustered", summary.isClustered);
  result.Set("isAllDictionary", summary.isAllDictionary);
  result.Set("compression",
             footer->groupCount() > 0 ? static_cast<double>(footer->chunk(0, leaf.index).compression) : 0);
  return result;
});

const Export createFile("createParquetFile", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<File>(fromHandle<Footer>(arguments[0]), toSpec(arguments[1])));
});

const Export countDistinctExport("countParquetDistinct", [](const Arguments& arguments) -> Napi::Value {
  const Spec spec = toSpec(arguments[1]);
  const DistinctCount count =
      countDistinct(*fromHandle<Footer>(arguments[0]), Field::of(spec["field"]), spec["group"].size(),
                    *Origin(spec["origin"]).openLocal(), std::make_shared<Budget>(kSurveyBytes));
  Napi::Object result = Napi::Object::New(arguments.Env());
  result.Set("distinct", static_cast<double>(count.distinct));
  result.Set("values", static_cast<double>(count.values));
  return result;
});

const Export createCodes("createParquetCodes", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<TextCodes>(toSpec(arguments[0]).size(), budgetOf(arguments[1])));
});

const Export gatherTextsExport("gatherParquetTexts", [](const Arguments& arguments) -> Napi::Value {
  const auto gather = [footer = fromHandle<Footer>(arguments[0]), codes = fromHandle<TextCodes>(arguments[1]),
                       spec = toSpec(arguments[2]), budget = budgetOf(arguments[3])]() -> Completion {
    const bool fits = gatherTexts(*footer, Leaf::of(spec["field"]), spec["firstGroup"].size(), spec["endGroup"].size(),
                                  *Origin(spec["origin"]).openLocal(), *codes, budget);
    return [fits](Napi::Env env) { return Napi::Boolean::New(env, fits); };
  };
  return arguments[4].ToBoolean() ? runOnWorker(arguments.Env(), gather) : gather()(arguments.Env());
});

const Export limitInstructions("limitParquetInstructions", [](const Arguments& arguments) -> Napi::Value {
  instructionsInUse = std::min(static_cast<Instructions>(toSpec(arguments[0]).size()), widestInstructions());
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel::parquet
