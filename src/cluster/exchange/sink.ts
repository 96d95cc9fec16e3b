import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { ProgramBuilder } from '../../bytecode/program-builder.ts';
import type { FunctionSettings } from '../../functions/binding.ts';
import { hashOf } from '../../generator/spill/columns.ts';
import type { Column } from '../../plan/expression.ts';
import { targetOf } from '../../sinks/target.ts';
import { Writer } from '../../sinks/writer.ts';
import { BOOLEAN, INTEGER } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { Routing } from '../plan/stage.ts';
import { partsOf, toParts } from './columns.ts';

/** A batch is one message on the network. */
const BATCH_BYTES = 2 ** 22;
/** Spilling divides rows by the top bits of the same hash, which must still differ among the rows of one task. */
const HASH_BITS = 16;

export interface Output {
  readonly columns: readonly Column[];
  readonly routing: Routing | undefined;
  readonly partitions: number;
}

/** Ends a task's program in Arrow streams. Where rows are routed, each partition that has any gets one. */
export class ExchangeSink {
  readonly writer: Writer;
  /** The columns whose values `sink` takes. */
  readonly sources: readonly Column[];
  private readonly output: Output;

  constructor(program: ProgramBuilder, output: Output, settings: FunctionSettings) {
    const { columns, routing } = output;
    // A batch needs a column to have rows.
    const types = columns.length > 0 ? columns.flatMap(({ type }) => partsOf(type)) : [BOOLEAN];
    const fields = [
      ...types.map((type, at) => ({ name: `${at}`, type })),
      ...(routing ? [{ name: 'to', type: INTEGER }] : []),
    ];
    const options = { format: 'arrows', row_group_size_bytes: BATCH_BYTES, ...(routing && { partition_by: 'to' }) };
    this.writer = new Writer(program, targetOf({ path: 'exchange', options }, fields), settings);
    this.sources = [...columns, ...(routing?.kind === 'hash' ? routing.keys : routing ? [routing.partition] : [])];
    this.output = output;
  }

  readonly sink = (b: Builder, values: readonly Value[]): void => {
    const { columns, routing } = this.output;
    const stored = values.slice(0, columns.length).flatMap((value) => toParts(b, value));
    if (stored.length === 0) stored.push({ type: BOOLEAN, data: b.true, valid: b.true });
    if (routing) stored.push({ type: INTEGER, data: this.partitionOf(b, values.slice(columns.length)), valid: b.true });
    this.writer.sink(b, stored);
  };

  private partitionOf(b: Builder, keys: readonly Value[]): Register {
    const { routing, partitions } = this.output;
    if (routing?.kind === 'range') return keys[0].data;
    return b.shiftRight(b.multiply(b.and(hashOf(b, keys), 2 ** HASH_BITS - 1), partitions), HASH_BITS);
  }
}
