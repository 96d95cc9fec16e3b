import type { Builder } from '../../bytecode/builder.ts';
import type { Register, StateRef } from '../../bytecode/graph.ts';
import { type Range, WIDTH } from '../../bytecode/machine.ts';
import type { RunContext } from '../../bytecode/program.ts';
import type { ProgramBuilder } from '../../bytecode/program-builder.ts';
import { MorselError } from '../../errors.ts';
import type { Handle } from '../../native.ts';
import type { DictionaryCoding } from '../../types/value.ts';
import { addon } from './addon.ts';
import type { ParquetTable } from './table.ts';

export const MOST_CODES = 1 << 16;
/** Each row group's dictionary is read twice and looked up, which many rows for each entry must repay. */
const FEWEST_ROWS_FOR_ENTRY = 64;
const FEWEST_GROUP_ROWS = 8192;
/** More dictionaries than this are gathered on the workers, so many to a job. */
const GROUPS_IN_JOB = 128;

/** How many codes a column of text seems to need, if codes would pay. */
export function capacityFor(table: ParquetTable, column: number): number | undefined {
  const groupRows = table.parts.footer.groupRows[table.largestGroup];
  if (!table.promisesDictionaries(column) || !(groupRows >= FEWEST_GROUP_ROWS)) return undefined;
  const { distinct = Infinity } = table.estimateColumn(column);
  const pays = distinct * FEWEST_ROWS_FOR_ENTRY <= groupRows && distinct <= MOST_CODES;
  return pays ? 2 ** Math.ceil(Math.log2(Math.max(distinct, 2))) : undefined;
}

/** One code for each text of a column, in all row groups and files. Each run gathers them before it starts. */
export class Codes implements DictionaryCoding {
  readonly kind = 'dictionary';
  readonly capacity: number;
  readonly range: Range;
  readonly state: StateRef;
  private readonly handles = new WeakMap<RunContext, Handle>();

  constructor(program: ProgramBuilder, name: string, capacity: number) {
    this.capacity = capacity;
    this.range = { min: 0n, max: BigInt(capacity - 1) };
    this.state = program.resource(`codes of ${name}`, (run) => this.handleFor(run));
  }

  decode(b: Builder, code: Register): Register {
    return b.load(b.address(b.bind('parquet.texts', this.state), b.convert(code, 'i32'), WIDTH.str), 0, 'str');
  }

  scan(b: Builder): { code: Register; text: Register } {
    const { outputs, firstSlot } = b.source('parquet.entries', { state: this.state, outputs: ['i32'], slots: 1 });
    return { code: b.assume(outputs[0], this.range), text: b.column(firstSlot, 'str') };
  }

  /** Gives false if the codes run out, or a dictionary cannot be read. */
  async gather(run: RunContext, files: readonly { table: ParquetTable; position: number }[]): Promise<boolean> {
    const groupsOf = ({ table }: (typeof files)[number]) => table.parts.footer.groupRows.length;
    const onWorkers = files.reduce((sum, file) => sum + groupsOf(file), 0) > GROUPS_IN_JOB;
    const jobs = files.flatMap((file) =>
      Array.from({ length: Math.ceil(groupsOf(file) / GROUPS_IN_JOB) }, async (_, job) => {
        const { footer, localOrigin: origin, columns } = file.table.parts;
        const firstGroup = job * GROUPS_IN_JOB;
        const endGroup = Math.min(firstGroup + GROUPS_IN_JOB, groupsOf(file));
        const spec = { origin, field: columns[file.position].field, firstGroup, endGroup };
        return addon.gatherParquetTexts(footer.handle, this.handleFor(run), spec, run.budget, onWorkers);
      }),
    );
    try {
      return (await Promise.all(jobs)).every(Boolean);
    } catch (error) {
      // A scan without codes names the place of the fault, if it reads that far.
      if (error instanceof MorselError && error.code !== 'OUT_OF_MEMORY' && error.code !== 'IO') return false;
      throw error;
    }
  }

  private handleFor(run: RunContext): Handle {
    const known = this.handles.get(run);
    if (known) return known;
    const handle = addon.createParquetCodes(this.capacity, run.budget);
    this.handles.set(run, handle);
    run.onEnd(() => addon.release(handle));
    return handle;
  }
}
