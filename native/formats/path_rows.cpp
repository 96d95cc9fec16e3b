// The source 'files.paths', which yields rows that TypeScript lists: a value for each output.

#include "addon/addon.h"
#include "formats/file_set.h"

namespace morsel {
namespace {

struct PathRows : State {
  explicit PathRows(Spec spec) : rows(std::move(spec)) {}

  const Spec rows;
};

class PathScan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) {
    return {.units = static_cast<PathRows*>(state)->rows.items().size(), .minimum = kVectorSize, .ordered = true};
  }

  Flow run(Call& call) override {
    const std::vector<Spec>& rows = call.state<PathRows>().rows.items();
    const uint64_t first = cursor_.take(call);
    for (uint32_t row = 0; row < call.count; ++row) {
      size_t output = 0;
      for (const Spec& value : rows[first + row].items()) fillOutput(call, output++, value, row, 1);
    }
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
};

const RoutineKind<PathScan> kind("files.paths");

const Export createPathRows("createPathRows", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<PathRows>(toSpec(arguments[0])));
});

}  // namespace
}  // namespace morsel
