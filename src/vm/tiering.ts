import type { Pipeline } from '../bytecode/program.ts';
import type { CompiledTier } from './code-cache.ts';

export type Tier = 'interpreted' | CompiledTier;
/** In the order of their numbers in native code. */
export const TIERS: readonly Tier[] = ['interpreted', 'baseline', 'optimized'];
export type TierSetting = Tier | 'adaptive';

/** Below this, waking the workers and hearing back from them costs more than they save. */
export const WORTH_WORKERS_MS = 0.2;

/** A pipeline that has run this often will probably run many more times, so even a tiny one is worth compiling. */
export const HABITUAL_RUNS = 8;

const INTERPRETED_NS_PER_INSTRUCTION = 1.2;
/** Optimising takes up to 0.2 ms for each instruction, and cannot be called off. */
const MOST_OPTIMIZED_INSTRUCTIONS = 10_000;
const NS_PER_CALL = 2;
/** The share of its interpreted time that a pipeline takes, on one thread. */
const BASELINE_SHARE = 0.45;
const OPTIMIZED_SHARE = 0.15;

/** What the driver knows of a pipeline's costs, from its size and from its earlier runs. */
export class Costs {
  readonly compileMs: Readonly<Record<CompiledTier, number>>;
  readonly mayOptimize: boolean;
  /** Time on the JS thread in runs that were too small to look for machine code. */
  unnoticedMs = 0;
  slowRuns = 0;
  /** As last measured in compiled code, on one thread. */
  compiledMsPerUnit: number | undefined;
  private readonly guessedMsPerRow: number;
  private readonly rowsPerUnit: number;

  constructor({ loops, calls, rowsPerUnit }: Pipeline) {
    const instructions = loops.reduce((sum, loop) => sum + loop.instructions.length, 0);
    this.mayOptimize = instructions <= MOST_OPTIMIZED_INSTRUCTIONS;
    this.compileMs = {
      baseline: 0.4 + 0.08 * loops.length + 0.005 * instructions,
      optimized: 1 + 0.8 * loops.length + 0.04 * instructions,
    };
    // Later stages often see few of the rows, so they count for less.
    const early = loops[0]?.instructions.length ?? 0;
    this.guessedMsPerRow =
      ((early + (instructions - early) / 4) * INTERPRETED_NS_PER_INSTRUCTION + calls.length * NS_PER_CALL) / 1e6;
    this.rowsPerUnit = rowsPerUnit;
  }

  guessRowsMs(rows: number): number {
    return rows * this.guessedMsPerRow;
  }

  guessInterpretedMs(units: number): number {
    return this.guessRowsMs(units * this.rowsPerUnit);
  }

  guessCompiledMs(units: number): number {
    return this.compiledMsPerUnit === undefined
      ? this.guessInterpretedMs(units) * BASELINE_SHARE
      : units * this.compiledMsPerUnit;
  }

  /** The compilations that work of this much interpreted time repays, in the order to start them. */
  repaid(interpretedMs: number, threads: number): CompiledTier[] {
    const { baseline, optimized } = this.compileMs;
    const baselineMs = (interpretedMs * BASELINE_SHARE) / threads;
    if (interpretedMs - baselineMs < baseline) return [];
    return !this.mayOptimize || baselineMs - (interpretedMs * OPTIMIZED_SHARE) / threads < optimized
      ? ['baseline']
      : ['baseline', 'optimized'];
  }

  /** Whether the time that runs have spent in slower tiers suggests that optimised code will repay its cost. */
  isHot(slowMs: number): boolean {
    return slowMs > this.compileMs.optimized / 2;
  }
}

const costs = new WeakMap<Pipeline, Costs>();

export function costsOf(pipeline: Pipeline): Costs {
  const known = costs.get(pipeline) ?? new Costs(pipeline);
  costs.set(pipeline, known);
  return known;
}
