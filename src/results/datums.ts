import type { StateRef } from '../bytecode/graph.ts';
import type { Machine } from '../bytecode/machine.ts';
import type { Datum } from '../bytecode/program.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import { batchField } from '../types/arrow.ts';
import { machineType, type SqlType } from '../types/sql-type.ts';
import type { Run } from '../vm/run.ts';
import { takeTransientBatch } from './batch.ts';
import { booleans, type Decoder, decodeNullable, int64s, int128s, mapped, numbers } from './decode.ts';
import { resultSink, type Sink } from './sink.ts';
import { decodeBytes, decodeText } from './text.ts';

const FORMS: Readonly<Record<Machine, { format: string; decode: Decoder<Datum> }>> = {
  bool: { format: 'b', decode: booleans },
  i32: { format: 'i', decode: mapped(numbers(Int32Array), BigInt) },
  i64: { format: 'l', decode: mapped(int64s, BigInt) },
  i128: { format: 'w:16', decode: mapped(int128s, BigInt) },
  f32: { format: 'f', decode: numbers(Float32Array) },
  f64: { format: 'g', decode: numbers(Float64Array) },
  str: { format: 'z', decode: decodeBytes },
  ptr: { format: 'l', decode: mapped(int64s, BigInt) },
};

/** The rows of a small program in machine form, for the planner. VARCHAR is a string, and any other `str` is bytes. */
export class DatumResult {
  readonly sink: Sink;
  private readonly state: StateRef;
  private readonly decoders: readonly Decoder[];

  constructor(program: ProgramBuilder, types: readonly SqlType[]) {
    const columns = types
      .map(machineType)
      .map((type) => ({ format: FORMS[type].format, name: '', nullable: true, type, children: [] }));
    this.state = program.state('result', { field: batchField(columns), unbounded: true });
    this.sink = resultSink(this.state);
    this.decoders = types.map((type) => (type.id === 'VARCHAR' ? decodeText : FORMS[machineType(type)].decode));
  }

  /** Executes the run, on this thread. */
  rows(run: Run): Datum[][] {
    run.executeSync();
    const rows: Datum[][] = [];
    for (;;) {
      const batch = takeTransientBatch(run, this.state);
      if (!batch) return rows;
      const columns = this.decoders.map((decode, index) => decodeNullable(decode, batch, index + 1));
      for (let row = 0; row < batch.length(0); row++) rows.push(columns.map((column) => column[row] as Datum));
    }
  }
}
