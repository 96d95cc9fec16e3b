#pragma once

#include <napi.h>

#include <span>

namespace morsel {

/** The memory of a typed array of `Element`s, seen as `T`s. Unlike Napi's wrappers, it makes one call into Node. */
template <class T, class Element = T>
std::span<T> elementsOf(const Napi::Value& array) {
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(array.Env(), array, nullptr, &length, &data, nullptr, nullptr) != napi_ok)
    throw Napi::Error::New(array.Env());
  return {static_cast<T*>(data), length * sizeof(Element) / sizeof(T)};
}

}  // namespace morsel
