#include "runtime/spec.h"

#include <cmath>

#include "runtime/failure.h"

namespace morsel {

Spec Spec::ofInteger(int128 value) {
  Spec spec;
  spec.kind_ = Kind::number;
  spec.integer_ = value;
  spec.number_ = static_cast<double>(value);
  return spec;
}

Spec Spec::ofNumber(double value) {
  Spec spec = ofInteger(std::abs(value) < 0x1p126 ? static_cast<int128>(value) : 0);
  spec.number_ = value;
  return spec;
}

Spec Spec::ofText(std::string value) {
  Spec spec;
  spec.kind_ = Kind::text;
  spec.text_ = std::move(value);
  return spec;
}

Spec Spec::ofList(std::vector<Spec> items) {
  Spec spec;
  spec.kind_ = Kind::list;
  spec.items_ = std::move(items);
  return spec;
}

Spec Spec::ofRecord(std::vector<std::string> keys, std::vector<Spec> values) {
  Spec spec;
  spec.kind_ = Kind::record;
  spec.keys_ = std::move(keys);
  spec.items_ = std::move(values);
  return spec;
}

void Spec::expect(Kind kind) const {
  constexpr const char* kNames[] = {"null", "a number", "text", "a list", "a record"};
  if (kind_ == kind) return;
  fail(ErrorCode::internal, std::string("Expected ") + kNames[static_cast<size_t>(kind)] + " in a spec, but found " +
                                kNames[static_cast<size_t>(kind_)]);
}

int128 Spec::wide() const {
  expect(Kind::number);
  return integer_;
}

double Spec::number() const {
  expect(Kind::number);
  return number_;
}

const std::string& Spec::text() const {
  expect(Kind::text);
  return text_;
}

Type Spec::type() const {
  constexpr std::string_view kNames[] = {"bool", "i8", "i16", "i32", "i64", "i128", "f32", "f64", "str", "ptr"};
  for (size_t index = 0; index < std::size(kNames); ++index)
    if (kNames[index] == text()) return static_cast<Type>(index);
  fail(ErrorCode::internal, "Unknown machine type " + text());
}

const std::vector<Spec>& Spec::items() const {
  expect(Kind::list);
  return items_;
}

const Spec& Spec::operator[](std::string_view key) const {
  static const Spec absent;
  for (size_t index = 0; index < keys_.size(); ++index)
    if (keys_[index] == key) return items_[index];
  return absent;
}

}  // namespace morsel
