import { Builder } from '../bytecode/builder.ts';
import type { StateRef } from '../bytecode/graph.ts';
import type { Spec } from '../bytecode/program.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import { type Handle, native } from '../native.ts';
import type { Value } from '../types/value.ts';
import type { Run } from '../vm/run.ts';
import type { Destination } from './destinations/destination.ts';
import { lowerKey } from './partitions.ts';
import type { WriteTarget } from './target.ts';

const addon = native<{
  setWriterFormat(writer: Handle, format: Spec): void;
  /** Fills `target` with the next bytes, and tells which partition each stretch of them belongs to. */
  takeWritten(writer: Handle, target: Uint8Array): { key: string; size: number }[];
  writtenRows(writer: Handle): number;
}>();

const TRANSFER_BYTES = 2 << 20;
/** Tells the driver that one job of encoding is worth many rows, and so belongs on the workers. */
const JOBS_PER_ROW = 1 / 100_000;

/** Where a program's rows become files. Workers make the bytes, and this hands them to a destination. */
export class Writer {
  readonly target: WriteTarget;
  private readonly program: ProgramBuilder;
  private readonly settings: FunctionSettings;
  private readonly state: StateRef;

  constructor(program: ProgramBuilder, target: WriteTarget, settings: FunctionSettings) {
    const { groupRows, groupBytes } = target.format;
    this.program = program;
    this.target = target;
    this.settings = settings;
    this.state = program.state('writer', { groupRows, groupBytes, partitioned: target.partitioning !== undefined });
  }

  /** Takes the values of the stored columns, and then those of the partition columns. */
  readonly sink = (b: Builder, values: readonly Value[]): void => {
    const { state, settings } = this;
    const { format, stored, partitioning } = this.target;
    b.ordered = true;
    b.compact();
    const keys = partitioning ? [lowerKey(b, values.slice(stored.length), settings)] : [];
    const files = keys.flatMap(
      (key) => b.reshape('writer.partition', { state, inputs: [key], outputs: ['i32'], once: true }).outputs,
    );
    const { routine, inputs, options } = format.lower(b, values.slice(0, stored.length), settings);
    b.effect(routine, { state, inputs: [...inputs, ...files], options: { ...options, partitioned: files.length > 0 } });
  };

  /** Adds the pipelines that follow the last row. */
  finish(): void {
    const add = (routine: string, description: string, unitsPerRow: number) => {
      const b = new Builder(this.program);
      b.source(routine, { state: this.state, unitsPerRow });
      b.finish(description);
    };
    add('writer.flush', 'encode the last rows', JOBS_PER_ROW);
    add('writer.end', 'end the files', 1);
  }

  /** Executes the run, and gives the number of rows. The caller commits or discards the destination. */
  async write(run: Run, destination: Pick<Destination, 'write'>): Promise<number> {
    const spec = await this.target.format.spec();
    run.throwIfCancelled();
    const writer = run.state(this.state);
    try {
      addon.setWriterFormat(writer, spec);
      await transfer(run, writer, destination);
      return addon.writtenRows(writer);
    } finally {
      addon.release(writer);
    }
  }
}

async function transfer(run: Run, writer: Handle, destination: Pick<Destination, 'write'>): Promise<void> {
  const buffer = Buffer.allocUnsafeSlow(TRANSFER_BYTES);
  let outcome: PromiseSettledResult<void> | undefined;
  let onChange: (() => void) | undefined;
  run.onOutput = () => onChange?.();
  const settled = Promise.allSettled([run.execute()]).then(([result]) => {
    outcome = result;
    onChange?.();
  });
  try {
    for (;;) {
      if (outcome?.status === 'rejected') throw outcome.reason;
      run.throwIfCancelled();
      let end = 0;
      const pieces = addon.takeWritten(writer, buffer).map(({ key, size }) => {
        end += size;
        return { key, bytes: buffer.subarray(end - size, end) };
      });
      if (pieces.length > 0) {
        if (!outcome) run.wake();
        // A stream that nobody reads must not keep the process alive.
        run.setAwaited(false);
        await destination.write(pieces).finally(() => run.setAwaited(true));
      } else if (outcome) {
        return;
      } else {
        await new Promise<void>((resolve) => {
          onChange = resolve;
        });
      }
    }
  } catch (error) {
    if (!outcome) run.cancel(error);
    await settled;
    throw error;
  }
}
