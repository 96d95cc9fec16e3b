import type { Builder } from '../bytecode/builder.ts';
import { MorselError } from '../errors.ts';
import { BIGINT, type Field } from '../types/sql-type.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from './table-source.ts';

const MOST_ROWS = BigInt(Number.MAX_SAFE_INTEGER);

/** The integers from `start` up to, but not including, `stop`. */
export class Series implements TableSource {
  readonly description: string;
  readonly columns: readonly Field[];
  private readonly start: bigint;
  private readonly step: bigint;
  private readonly count: bigint;
  private readonly range: { readonly min: bigint; readonly max: bigint };

  constructor(name: string, start: bigint, stop: bigint, step: bigint) {
    this.description = `range(${start}, ${stop}, ${step})`;
    this.columns = [{ name, type: BIGINT }];
    this.start = start;
    this.step = step;
    const [distance, stride] = step > 0n ? [stop - start, step] : [start - stop, -step];
    this.count = distance > 0n ? (distance + stride - 1n) / stride : 0n;
    if (this.count > MOST_ROWS) throw new MorselError('LIMIT', `A series can have at most ${MOST_ROWS} rows.`);
    const last = this.count > 0n ? start + (this.count - 1n) * step : start;
    this.range = step > 0n ? { min: start, max: last } : { min: last, max: start };
  }

  estimateRows(): number {
    return Number(this.count);
  }

  estimateColumn(): ColumnEstimates {
    return { distinct: Number(this.count), nullFraction: 0, min: Number(this.range.min), max: Number(this.range.max) };
  }

  scan(b: Builder, request: ScanRequest): Scan {
    const { count, range } = this;
    const [written] = b.source('range', { options: { count: Number(count) }, outputs: ['i64'] }).outputs;
    const row = b.assume(written, { min: 0n, max: count > 0n ? count - 1n : 0n });
    // The product may wrap, and the sum then wraps back, since every value of the series fits.
    const data = b.assume(b.add(b.multiply(row, b.constant('i64', this.step)), b.constant('i64', this.start)), range);
    return { values: request.columns.map(() => ({ type: BIGINT, data, valid: b.true })), mostRows: count };
  }
}
