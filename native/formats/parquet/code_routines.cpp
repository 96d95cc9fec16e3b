// What `DictionaryCoding` in src/types/value.ts needs of the codes of a column.

#include <numeric>

#include "formats/parquet/text_codes.h"
#include "runtime/routine.h"

namespace morsel::parquet {
namespace {

class Binding final : public Routine {
 public:
  explicit Binding(Call& call) { call.setSlot(0, call.state<TextCodes>().entries()); }
};
const RoutineKind<Binding> binding("parquet.texts");

/// A source whose output is the codes, and whose slot has their texts.
class EntryScan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) {
    return {.units = static_cast<TextCodes*>(state)->size(), .granule = kVectorSize};
  }

  Flow run(Call& call) override {
    const uint64_t first = cursor_.take(call);
    std::iota(call.output<int32_t>(0), call.output<int32_t>(0) + call.count, static_cast<int32_t>(first));
    call.setSlot(0, call.state<TextCodes>().entries() + first);
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
};
const RoutineKind<EntryScan> entryScan("parquet.entries");

}  // namespace
}  // namespace morsel::parquet
