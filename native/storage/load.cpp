#include "storage/load.h"

#include <optional>

#include "storage/segment_writer.h"

namespace morsel::storage {
namespace {

const StateKind<Load> load("table.load");

}  // namespace

void Stretch::append(const Stretch& next) {
  end = next.end;
  weight += next.weight;
  segments.insert(segments.end(), next.segments.begin(), next.segments.end());
}

void Load::open(const Version& target) {
  const std::lock_guard lock(mutex_);
  if (schema_) return;
  std::optional<Version> empty;
  const Version& base = replaces_ ? empty.emplace(target.schema()) : target;
  const Schema& schema = *base.schema();
  coders_.resize(schema.columns.size());
  for (size_t column = 0; column < coders_.size(); ++column) {
    if (!schema.columns[column].mayUseDictionary) continue;
    if (auto dictionary = base.summary(column).dictionary) {
      coders_[column] = std::make_unique<TextCoder>(schema, std::move(dictionary), base.rows());
    }
  }
  schema_ = base.schema();
}

void Load::add(Stretch stretch) {
  if (schema_->isSmall(stretch.weight)) {
    if (join(stretch)) return;
    mergeSegments(stretch);
  }
  const std::lock_guard lock(mutex_);
  settled_.emplace(stretch.begin, std::move(stretch));
}

bool Load::join(Stretch& stretch) {
  const std::lock_guard lock(mutex_);
  if (const auto next = waiting_.extract(stretch.end)) stretch.append(next.mapped());
  const auto later = waiting_.lower_bound(stretch.begin);
  if (later != waiting_.begin() && std::prev(later)->second.end == stretch.begin) {
    Stretch previous = std::move(waiting_.extract(std::prev(later)).mapped());
    previous.append(stretch);
    stretch = std::move(previous);
  }
  if (!schema_->isSmall(stretch.weight)) return false;
  waiting_.emplace(stretch.begin, std::move(stretch));
  return true;
}

void Load::mergeWaiting() {
  std::vector<Stretch> scattered;
  {
    const std::lock_guard lock(mutex_);
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
      const auto candidate = entry++;
      if (candidate->second.segments.size() > 1) scattered.push_back(std::move(waiting_.extract(candidate).mapped()));
    }
  }
  for (Stretch& stretch : scattered) {
    mergeSegments(stretch);
    add(std::move(stretch));
  }
}

void Load::mergeSegments(Stretch& stretch) const { stretch.segments = {merge(*schema_, stretch.segments)}; }

std::shared_ptr<Version> Load::stage(const std::shared_ptr<const Load>& load, const Version& current) {
  std::map<uint64_t, const Stretch*> stretches;
  for (const auto& [begin, stretch] : load->settled_) stretches.emplace(begin, &stretch);
  for (const auto& [begin, stretch] : load->waiting_) stretches.emplace(begin, &stretch);
  Stretch whole;
  for (const auto& [begin, stretch] : stretches) whole.append(*stretch);
  if (load->replaces_) return std::make_shared<Version>(Version(current.schema()), whole.segments, load);
  return std::make_shared<Version>(current, whole.segments, load);
}

void Load::commit(const Version& version) const {
  for (size_t column = 0; column < coders_.size(); ++column) {
    if (!coders_[column]) continue;
    const Dictionary::Lease& lease = coders_[column]->lease();
    lease.commit(version.summary(column).dictionary != lease.dictionary());
  }
}

}  // namespace morsel::storage
