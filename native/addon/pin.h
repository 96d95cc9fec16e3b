#pragma once

#include "addon/addon.h"

namespace morsel {

/** Keeps a JS object from being collected. The last owner may let go on any thread, also after the object's has ended.
 */
inline std::shared_ptr<const void> pin(const Napi::Value& object) {
  napi_ref reference = nullptr;
  if (napi_create_reference(object.Env(), object, 1, &reference) != napi_ok) throw Napi::Error::New(object.Env());
  return {reference, [mailbox = Mailbox::of(object.Env())](napi_ref held) {
            mailbox->post([held](Napi::Env env) { napi_delete_reference(env, held); });
          }};
}

inline Napi::Function pinnedFunction(Napi::Env env, const std::shared_ptr<const void>& pinned) {
  napi_value function = nullptr;
  napi_get_reference_value(env, static_cast<napi_ref>(const_cast<void*>(pinned.get())), &function);
  return {env, function};
}

}  // namespace morsel
