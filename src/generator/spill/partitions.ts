import { Builder } from '../../bytecode/builder.ts';
import type { Register, StateRef } from '../../bytecode/graph.ts';
import type { Storage } from '../../bytecode/machine.ts';
import type { Column } from '../../plan/expression.ts';
import { type Generation, Stream, totalMostRows } from '../stream.ts';
import { ChunkLayout } from './columns.ts';
import type { Spilling } from './policy.ts';

/** With `directory`, `forced` and `sides`, what `Partitions` in native/spill/partitions.h is built from. */
export type PartitionSpec = {
  /** Which way each part of the key runs. The parts are the first arrays of every chunk. */
  readonly descending: readonly boolean[];
  /** Rows that agree in so many leading parts are a group. */
  readonly groupParts: number;
  /**
   * Where the key is one hash, the expected number of batches. Rows are then divided as they come, which saves a pass
   * but loses their order.
   */
  readonly scatters?: number | undefined;
  /** The bytes that the operator needs for a row beside the row itself, and how many copies of that it holds. */
  readonly rowOverhead: number;
  readonly copies?: number;
  /** Whether a group that is too large may come in pieces, and whether those may part rows with equal keys. */
  readonly pieces?: boolean;
  readonly cutsTies?: boolean;
  /** How many rows of its neighbours a piece must also have. */
  readonly marginBefore?: number;
  readonly marginAfter?: number;
  /** Only so many of the first rows are wanted. */
  readonly enough?: number | undefined;
};

/** The fields of `BatchStatus` in native/spill/partitions.h. */
const STATUS_FIELDS = [
  ...['isWhole', 'isPiece', 'isFirstPiece', 'isLastPiece'],
  ...['groupRows', 'rowsBefore', 'rowsBeforeNext', 'ownFrom', 'ownTo'],
  ...['isTie', 'isFirstOfTie', 'tieRows', 'rowsBeforeTie'],
] as const;
type StatusField = (typeof STATUS_FIELDS)[number];

/** `Partitions::Rows` in the same file. */
const ROW_SETS = ['batch', 'remaining', 'group', 'tie'] as const;

const HASH_BITS = { fewest: 6, most: 8 };
const ROWS_IN_CHUNK = 1024;
export const ROW_COUNTS = { min: 0n, max: 1n << 60n };

export interface BatchScan {
  readonly stream: Stream;
  /** Counts the batch's rows from 0. */
  readonly rowNumber: Register;
  /** The address of a byte for the row, zero at first, which lasts through all pieces of a group. */
  readonly flag: Register;
}

/** Rows that may not fit in memory. Side 0 is what an operator holds, and side 1 streams past that. */
export class Partitions {
  readonly generation: Generation;
  readonly state: StateRef;
  private readonly types: Storage[][] = [];
  private readonly sides: { layout: ChunkLayout; columns: readonly Column[]; mostRows: bigint | undefined }[] = [];

  constructor(generation: Generation, { directory, forced }: Spilling, { scatters, ...spec }: PartitionSpec) {
    this.generation = generation;
    const wanted = Math.max(Math.ceil(Math.log2(scatters ?? 1)), HASH_BITS.fewest);
    const hashBits = scatters === undefined ? 0 : Math.min(wanted, HASH_BITS.most);
    const defaults = { copies: 1, marginBefore: 0, marginAfter: 0 };
    this.state = generation.program.state('partitions', {
      ...{ ...defaults, ...spec },
      ...{ hashBits, directory, forced, sides: this.types },
    });
  }

  /** Makes the next side of the rows that pass the streams' guards, or else `guards`. The streams stay open. */
  write(
    streams: readonly Stream[],
    keys: readonly (readonly Register[])[],
    columns: readonly Column[],
    guards?: readonly Register[],
  ): void {
    const layout = new ChunkLayout(streams, keys, columns);
    const side = this.sides.push({ layout, columns, mostRows: totalMostRows(streams) }) - 1;
    this.types.push(layout.types);
    for (const [index, { b }] of streams.entries()) {
      b.waitsForDisk = true;
      b.under(guards?.[index] ?? b.true, () =>
        b.effect('partitions.append', { state: this.state, inputs: layout.registers[index], options: { side } }),
      );
    }
  }

  /** `write`, which ends the streams. */
  fill(streams: readonly Stream[], keys: readonly (readonly Register[])[], columns: readonly Column[]): void {
    this.write(streams, keys, columns);
    for (const stream of streams) stream.finish('partitions');
  }

  columnsOf(side: number): readonly Column[] {
    return this.sides[side].columns;
  }

  /** Opens a stream over the batch or over all of the group or the tie that the batch begins, if it begins one. */
  scan(side: number, expectedRows: number, rows: (typeof ROW_SETS)[number] = 'batch'): BatchScan {
    const { layout, mostRows } = this.sides[side];
    const stream = new Stream(this.generation, 'partitions', expectedRows);
    const { b } = stream;
    b.waitsForDisk = true;
    stream.mostRows = mostRows;
    const arrays = layout.types.length;
    const { firstSlot } = b.source('partitions.scan', {
      state: this.state,
      options: { side, rows: ROW_SETS.indexOf(rows) },
      slots: arrays + 2,
      unitsPerRow: 1 / ROWS_IN_CHUNK,
    });
    layout.read(stream, firstSlot);
    const firstRow = b.load(b.base(firstSlot + arrays), 0, 'i64', { range: ROW_COUNTS });
    return {
      stream,
      rowNumber: b.add(firstRow, b.convert(b.position(), 'i64')),
      flag: b.address(b.base(firstSlot + arrays + 1), b.position(), 1),
    };
  }

  /** A boolean or an `i64`, as the field's name suggests. */
  status(b: Builder, field: StatusField): Register {
    const address = b.bind('partitions.status', this.state);
    const value = b.load(address, STATUS_FIELDS.indexOf(field) * 8, 'i64', { range: ROW_COUNTS });
    return field.startsWith('is') ? b.notEqual(value, 0) : value;
  }

  /** Makes all rows the batch: in any case, or only if an operator can hold them. */
  take(take: 'all' | 'ifSmall'): void {
    this.step('partitions.advance', 'partitions → one batch', { take }, false);
  }

  /** Adds the pipelines that choose the next batch. Gives one that has work for as long as there is such a batch. */
  advance(): number {
    const choose = () => this.step('partitions.advance', 'partitions → next batch', {}, false);
    const first = choose();
    this.generation.program.repeat(() => {
      const sample = this.step('partitions.sample', 'large partition → sample');
      for (const side of this.sides.keys()) this.step('partitions.split', 'large partition → ranges', { side });
      choose();
      return sample;
    });
    return first;
  }

  /** Gives a test that passes every hash of side 0, and few others. It holds until the first batch is chosen. */
  filter(): (b: Builder, hash: Register) => Register {
    this.step('partitions.fill_filter', 'partitions → key filter');
    return (b, hash) =>
      b.callMany('partitions.may_contain', { state: this.state, inputs: [hash], outputs: ['bool'] })[0];
  }

  private step(routine: string, description: string, options = {}, waitsForDisk = true): number {
    const b = new Builder(this.generation.program);
    b.waitsForDisk = waitsForDisk;
    b.source(routine, { state: this.state, options });
    return b.finish(description);
  }
}
