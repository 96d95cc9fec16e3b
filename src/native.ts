import { loadAddon } from './addon.ts';
import { type ErrorCode, MorselError } from './errors.ts';

declare const handleBrand: unique symbol;

/** One reference to a native object. `release` drops it at once; the garbage collector does so in the end. */
export interface Handle {
  readonly [handleBrand]: true;
}

export interface CoreExports {
  setErrorFactory(create: (code: ErrorCode, message: string, detail: Record<string, string>) => Error): void;
  release(handle: Handle): void;
  createBudget(limitBytes: number): Handle;
  setBudgetLimit(budget: Handle, limitBytes: number): void;
  budgetUsage(budget: Handle): { used: number; peak: number };
}

const core = loadAddon() as CoreExports;
core.setErrorFactory((code, message, detail) => new MorselError(code, message, { detail }));

/** The addon. Each module declares the functions that it uses, next to its use of them. */
export function native<Exports = CoreExports>(): Exports & CoreExports {
  return core as Exports & CoreExports;
}
