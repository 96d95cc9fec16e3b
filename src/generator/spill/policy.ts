import { WIDTH } from '../../bytecode/machine.ts';
import type { Column } from '../../plan/expression.ts';
import type { PlanContext } from '../../plan/logical.ts';
import { machineType } from '../../types/sql-type.ts';

/** A guess at the bytes of a text beyond its view. */
const TEXT_BYTES = 16;

/** Decides which operators of one program take their spilling form. */
export class Spilling {
  readonly directory: string;
  readonly context: PlanContext;
  /** Whether rows go to disk, and come back in tiny batches, however few they are. */
  readonly forced: boolean;
  readonly freeBytes: number;
  /** The greatest estimate of an operator that could spill and does not. */
  largestPlain: number | undefined;
  private readonly threshold: number;

  /** Operators spill from an estimate of `threshold` bytes. */
  constructor(options: Pick<Spilling, 'directory' | 'context' | 'forced' | 'freeBytes'> & { threshold: number }) {
    this.directory = options.directory;
    this.context = options.context;
    this.forced = options.forced;
    this.freeBytes = options.freeBytes;
    this.threshold = options.forced ? 0 : options.threshold;
  }

  /** Whether an operator that is expected to hold so many rows spills. */
  applies(rows: number, columns: readonly Column[], rowOverhead: number): boolean {
    const bytes = rows * rowBytes(columns, rowOverhead);
    if (bytes >= this.threshold) return true;
    this.largestPlain = Math.max(this.largestPlain ?? 0, bytes);
    return false;
  }
}

export function rowBytes(columns: readonly Pick<Column, 'type'>[], overhead: number): number {
  const machines = columns.map(({ type }) => machineType(type));
  return machines.reduce((sum, machine) => sum + WIDTH[machine] + (machine === 'str' ? TEXT_BYTES : 0), overhead);
}
