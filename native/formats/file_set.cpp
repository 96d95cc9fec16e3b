#include "formats/file_set.h"

#include <algorithm>

#include "addon/addon.h"
#include "runtime/execution.h"

namespace morsel {
namespace {

constexpr uint64_t kLargestStreamStep = uint64_t{1} << 20;

uint64_t roundUp(uint64_t units, uint64_t granule) { return (units + granule - 1) / granule * granule; }

const Export createFileSet("createFileSet", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<FileSet>());
});

const Export addFile("addFile", [](const Arguments& arguments) -> Napi::Value {
  fromHandle<FileSet>(arguments[0])->add(fromHandle<FileState>(arguments[1]), toSpec(arguments[2]));
  return arguments.Env().Undefined();
});

}  // namespace

void fillOutput(Call& call, size_t output, const Spec& value, uint32_t first, uint32_t count) {
  const auto fill = [&]<class T>(T constant) { std::fill_n(call.output<T>(output) + first, count, constant); };
  const Type type = call.outputType(output);
  if (type == Type::str) return fill(Text::of(value.text()));
  if (type == Type::f64) return fill(value.number());
  if (type == Type::boolean) return fill(static_cast<uint8_t>(value.flag()));
  if (type == Type::i32) return fill(static_cast<int32_t>(value.integer()));
  fill(value.integer());
}

void FileSet::add(std::shared_ptr<FileState> state, Spec constants) {
  members_.push_back({.state = std::move(state), .constants = std::move(constants)});
}

Extent FileSet::layOut(const RoutineEntry& routine, const Spec& options) {
  Extent all{.ordered = true};
  for (Member& member : members_) {
    const Extent own = routine.extent(member.state.get(), options);
    member.unitsDone = 0;
    member.units = own.units;
    if (members_.size() == 1) return own;

    member.state->isOneOfMany_ = true;
    if (own.units == Extent::kUnbounded) {
      member.streamStep = roundUp(std::min(own.maximum, kLargestStreamStep), own.granule);
      member.units = std::clamp<uint64_t>(member.state->origin.size().value_or(UINT64_MAX), 1, member.streamStep);
    }
    member.begin = all.units;
    if (member.units == 0) continue;
    all.homes.push_back({member.begin, member.begin + member.units, -1});
    all.units += roundUp(member.units, own.granule);
    all.granule = own.granule;
    all.minimum = std::max(all.minimum, own.minimum);
    all.maximum = std::min(all.maximum, own.maximum);
    all.bytesPerUnit = std::max(all.bytesPerUnit, own.bytesPerUnit);
  }
  return all;
}

FileSet::Member& FileSet::memberAt(uint64_t unit) {
  return *(std::ranges::upper_bound(members_, unit, {}, &Member::begin) - 1);
}

void FileSet::holdPass(Member& member) {
  const std::scoped_lock lock(mutex_, member.state->mutex_);
  member.pass = member.state->pass_.lock();
}

void FileSet::markDone(Member& member, uint64_t units) {
  const std::lock_guard lock(mutex_);
  member.unitsDone += units;
  if (member.unitsDone >= member.units) member.pass.reset();
}

void FileSet::pipelineEnded() {
  for (Member& member : members_) {
    member.pass.reset();
    member.state->pipelineEnded();
  }
}

}  // namespace morsel
