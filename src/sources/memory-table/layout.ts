import {
  bitLength,
  contains,
  FULL_RANGE,
  greatest,
  isInteger,
  least,
  narrowestStorage,
  type Range,
  type Storage,
} from '../../bytecode/machine.ts';
import { machineType, rangeOf, type SqlType } from '../../types/sql-type.ts';
import type { ColumnSummary } from './version.ts';

/** The one form in which a program reads a column. The scan converts the segments that differ from it. */
export interface ColumnLayout {
  readonly encoding: 'plain' | 'integer' | 'scaled' | 'dictionary';
  /** Dictionary codes are unsigned, so that 65,536 of them fit in two bytes. */
  readonly storage: Storage;
  readonly scale: number;
  /** Holds in every row, also under NULL. */
  readonly range: Range;
  readonly nullable: boolean;
}

export const powerOfTwoAtLeast = (count: bigint): bigint => 1n << BigInt(bitLength(greatest(count - 1n, 0n)));

/**
 * Widens a range to its class, so that most appends leave it as it is. The steps are powers of two, so a class
 * needs no wider storage than its range. It is never one value, which would be folded into the code.
 */
export function roundOutward({ min, max }: Range): Range {
  const step = min === max ? 2n : 1n << BigInt(Math.max(bitLength(max - min) - 3, 0));
  return { min: min & -step, max: max === 0n && min < 0n ? 0n : max | (step - 1n) };
}

function withinType(range: Range, type: SqlType): Range {
  const allowed = rangeOf(type);
  const cut = { min: greatest(range.min, allowed.min), max: least(range.max, allowed.max) };
  return cut.min < cut.max ? cut : range;
}

export function chooseLayout(type: SqlType, summary: ColumnSummary): ColumnLayout {
  const machine = machineType(type);
  const nullable = summary.nulls > 0;
  if (isInteger(machine)) {
    const range = withinType(roundOutward(summary), type);
    return { encoding: 'integer', storage: narrowestStorage(range), scale: 0, range, nullable };
  }
  // Codes as wide as the doubles would save no bytes, and cost a division.
  if (summary.encoding === 'scaled' && contains(FULL_RANGE.i32, summary)) {
    const range = roundOutward(summary);
    return { encoding: 'scaled', storage: narrowestStorage(range), scale: summary.scale, range, nullable };
  }
  if (summary.encoding === 'dictionary') {
    const capacity = powerOfTwoAtLeast(greatest(summary.max + 1n, 2n));
    const storage = narrowestStorage({ min: 0n, max: capacity / 2n - 1n });
    return { encoding: 'dictionary', storage, scale: 0, range: { min: 0n, max: capacity - 1n }, nullable };
  }
  return { encoding: 'plain', storage: machine, scale: 0, range: FULL_RANGE[machine], nullable };
}

/** The storage follows from the rest. */
export function sameLayout(a: ColumnLayout, b: ColumnLayout): boolean {
  const sameRange = a.range.min === b.range.min && a.range.max === b.range.max;
  return sameRange && a.encoding === b.encoding && a.scale === b.scale && a.nullable === b.nullable;
}
