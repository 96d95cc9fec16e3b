#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arrow/abi.h"
#include "runtime/spec.h"

namespace morsel {

/** Owns one structure of the C interface, and calls its release callback. It is empty once released or moved from. */
template <class T>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : value_(other.surrender()) {}
  Owned& operator=(Owned&& other) noexcept {
    Owned taken(std::move(other));
    std::swap(value_, taken.value_);
    return *this;
  }
  ~Owned() {
    if (value_.release) value_.release(&value_);
  }

  explicit operator bool() const { return value_.release != nullptr; }
  T* get() { return &value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }
  const T& operator*() const { return value_; }
  /** Passes on the duty to release. */
  T surrender() { return std::exchange(value_, T{}); }

 private:
  T value_{};
};

/** The native form of `ArrowField` in src/types/arrow.ts. */
struct ArrowField {
  explicit ArrowField(const Spec& spec);

  std::string format;
  std::string name;
  bool nullable;
  /** The machine type in which the engine holds the values. */
  Type type;
  std::vector<ArrowField> children;
  /** The type of the entries, where `format` is that of their indexes. */
  std::shared_ptr<const ArrowField> dictionary;
};

/** One buffer of an array, and whatever keeps it alive. */
struct ArrowBuffer {
  const void* data = nullptr;
  size_t size = 0;
  std::shared_ptr<const void> owner;
};

struct ArrayParts {
  int64_t length = 0;
  /** -1 when they have not been counted. */
  int64_t nullCount = 0;
  std::vector<ArrowBuffer> buffers;
  std::vector<Owned<ArrowArray>> children;
  Owned<ArrowArray> dictionary;
};

Owned<ArrowSchema> exportSchema(const ArrowField& field);
Owned<ArrowArray> exportArray(ArrayParts parts);
/** A stream of what `next` gives, until that is empty. */
Owned<ArrowArrayStream> exportStream(std::shared_ptr<const ArrowField> field, std::function<Owned<ArrowArray>()> next);

/**
 * The size of a buffer in bytes. The interface has no place for sizes, and nothing can be checked without them, so this
 * fails for an array that `exportArray` did not make.
 */
size_t bufferSize(const ArrowArray& array, size_t index);

Owned<ArrowSchema> readSchema(ArrowArrayStream& stream);
/** Empty at the end of the stream. */
Owned<ArrowArray> readNext(ArrowArrayStream& stream);

}  // namespace morsel
