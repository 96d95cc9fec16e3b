#include "scan.h"

#include "check.h"

namespace morsel::test {
namespace {

constexpr size_t kMemoryLimit = size_t{256} << 20;

void appendValue(std::string& rows, const Call& call, size_t column, uint32_t row) {
  const Type type = call.inputType(2 * column);
  const uint8_t valid = call.input<uint8_t>(2 * column + 1)[row];
  CHECK(valid <= 1);
  const std::string_view bytes =
      type == Type::str ? call.input<Text>(2 * column)[row].view()
                        : std::string_view(call.input<char>(2 * column) + row * widthOf(type), widthOf(type));
  // A text must be readable under a NULL too.
  rows.append(bytes);
  if (!valid) rows.resize(rows.size() - bytes.size());
  rows.push_back(valid ? ',' : '?');
}

}  // namespace

Spec Spelling::spec(bool isGuessed, size_t index) const {
  int128 limit = 1;
  for (int digit = 0; digit < digits; ++digit) limit *= 10;
  return record({{"index", index},
                 {"syntax", syntax},
                 {"typeName", syntax},
                 {"isGuessed", isGuessed},
                 {"point", point},
                 {"grouping", grouping},
                 {"format", format},
                 {"dayFormat", dayFormat},
                 {"scale", scale},
                 {"min", Spec::ofInteger(1 - limit)},
                 {"max", Spec::ofInteger(limit - 1)}});
}

Outcome scan(std::string_view routine, StatePtr file, const std::vector<Type>& columns) {
  std::vector<Type> outputs;
  for (const Type type : columns) outputs.insert(outputs.end(), {type, Type::boolean});
  Outcome outcome;
  Query query;
  Stages stages;
  query.compute(stages, stages.call(routine, query.resource(std::move(file)), {}, outputs), {}, [&](Call& call) {
    for (uint32_t row = 0; row < call.count; ++row)
      for (size_t column = 0; column < columns.size(); ++column) appendValue(outcome.rows, call, column, row);
  });
  const size_t pipeline = query.add(stages);
  query.start(std::make_shared<Budget>(kMemoryLimit));
  try {
    query.run(pipeline, 0);
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::internal) throw;
    outcome.error = failure.message;
  }
  return outcome;
}

void expectSame(const Outcome& first, const Outcome& second) {
  // The excerpt after the place ends with the bytes that were at hand.
  const auto placeOf = [](const Outcome& outcome) { return outcome.error.substr(0, outcome.error.find(": ")); };
  if (first.rows == second.rows && placeOf(first) == placeOf(second)) return;
  for (const Outcome* each : {&first, &second})
    std::fprintf(stderr, "%zu bytes of rows, then: %s\n", each->rows.size(), each->error.c_str());
  std::abort();
}

}  // namespace morsel::test
