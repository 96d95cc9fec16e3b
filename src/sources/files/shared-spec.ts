import type { Spec } from '../../bytecode/program.ts';
import { native } from '../../native.ts';

/** What this gives stands for the spec wherever the addon takes one, and is far quicker to pass. */
const addon = native<{ convertSpec(spec: Spec): Spec }>();

const lastByOwner = new WeakMap<object, { readonly key: string; readonly spec: Spec }>();

/**
 * A part of a file's state that files with the same `owner` and `key` share. Converting it for each of thousands of
 * files would cost more than reading them.
 */
export function sharedSpec(owner: object, key: string, make: () => Spec): Spec {
  const last = lastByOwner.get(owner);
  if (last?.key === key) return last.spec;
  const spec = addon.convertSpec(make());
  lastByOwner.set(owner, { key, spec });
  return spec;
}
