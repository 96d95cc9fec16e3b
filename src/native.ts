import { createRequire } from 'node:module';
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

// This file and the bundle both lie one folder below the package's root.
const core: CoreExports = createRequire(import.meta.url)('../build/Release/morselvm.node');
core.setErrorFactory((code, message, detail) => new MorselError(code, message, { detail }));

/** The addon. Each module declares the functions that it uses, next to its use of them. */
export function native<Exports = CoreExports>(): Exports & CoreExports {
  return core as Exports & CoreExports;
}
