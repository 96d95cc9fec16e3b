import type { Loop } from '../bytecode/program.ts';
import { type Handle, native } from '../native.ts';
import { type CompiledTier, codeKey, compile } from './compiler.ts';

export type { CompiledTier };

/** An entry takes 25 to 50 KB. Queries that never come again must neither fill the memory nor push out those that do. */
const MOST_USED_ONCE = 1024;
const MOST_REUSED = 4096;

/** The machine code for one list of loops, which every program with that bytecode shares. It does not keep them. */
export class CodeEntry {
  /** Time that runs have spent in these loops' pipelines without optimised code. */
  slowMs = 0;
  /** Its compilations, on the clock of `performance.now`. One that has not ended ends at infinity. */
  readonly history: { tier: CompiledTier; startMs: number; endMs: number }[] = [];
  private code: Partial<Record<CompiledTier, Handle>> = {};
  private compilations: Partial<Record<CompiledTier, Promise<number>>> = {};
  hasRun = false;
  evicted = false;

  get(tier: CompiledTier): Handle | undefined {
    return this.code[tier];
  }

  isRequested(tier: CompiledTier): boolean {
    return this.compilations[tier] !== undefined;
  }

  /** Compiles off the JS thread, once. Gives the milliseconds that it took. */
  request(tier: CompiledTier, loops: readonly Loop[]): Promise<number> {
    this.compilations[tier] ??= this.compile(tier, loops);
    return this.compilations[tier];
  }

  private async compile(tier: CompiledTier, loops: readonly Loop[]): Promise<number> {
    const times = { tier, startMs: performance.now(), endMs: Number.POSITIVE_INFINITY };
    this.history.push(times);
    this.code[tier] = await compile(loops, tier);
    times.endMs = performance.now();
    return times.endMs - times.startMs;
  }

  /** Frees the code. Pipelines that are running it have their own references. */
  evict(): void {
    for (const code of Object.values(this.code)) native().release(code);
    this.code = {};
    this.compilations = {};
    this.evicted = true;
  }
}

/** Both are in order of last use. */
const usedOnce = new Map<string, CodeEntry>();
const reused = new Map<string, CodeEntry>();
const keys = new WeakMap<readonly Loop[], string>();

export function codeFor(loops: readonly Loop[]): CodeEntry {
  const key = keys.getOrInsertComputed(loops, codeKey);
  const entry = reused.get(key) ?? usedOnce.get(key) ?? new CodeEntry();
  reused.delete(key);
  usedOnce.delete(key);
  const [entries, capacity] = entry.hasRun ? [reused, MOST_REUSED] : [usedOnce, MOST_USED_ONCE];
  entries.set(key, entry);
  if (entries.size > capacity) {
    const [[oldestKey, oldest]] = entries;
    entries.delete(oldestKey);
    oldest.evict();
  }
  return entry;
}
