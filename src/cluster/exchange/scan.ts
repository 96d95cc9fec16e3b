import type { Builder } from '../../bytecode/builder.ts';
import type { RunContext } from '../../bytecode/program.ts';
import { rowBytes } from '../../generator/spill/policy.ts';
import type { Handle } from '../../native.ts';
import { outputsOf, valuesOf } from '../../sources/arrow/outputs.ts';
import { localEntry } from '../../sources/files/local.ts';
import { addon } from '../../sources/files/source.ts';
import { arrow } from '../../sources/ipc/format.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../../sources/table-source.ts';
import type { Field } from '../../types/sql-type.ts';
import { fromParts, partsOf } from './columns.ts';

export interface ExchangeShape {
  readonly description: string;
  readonly columns: readonly Field[];
  readonly rows: number;
}

/** Gives the paths of local files, in order, once they are all there. */
type Locator = (run: RunContext) => readonly string[] | Promise<readonly string[]>;

/** The rows that earlier stages wrote for one task. */
export class ExchangeSource implements TableSource {
  readonly description: string;
  readonly columns: readonly Field[];
  private readonly rows: number;
  private readonly locate: Locator;

  constructor({ description, columns, rows }: ExchangeShape, locate: Locator) {
    this.description = description;
    this.columns = columns;
    this.rows = rows;
    this.locate = locate;
  }

  estimateRows(): number {
    return this.rows;
  }

  estimateColumn(): ColumnEstimates {
    return {};
  }

  scan(b: Builder, request: ScanRequest): Scan {
    const stored = this.columns.flatMap(({ name, type }, column) =>
      partsOf(type).map((type) => ({ name, type, column })),
    );
    const positions = request.columns.flatMap((column) =>
      [...stored.keys()].filter((at) => stored[at].column === column),
    );
    const state = b.program.resource(this.description, (run) => {
      const set = addon.createFileSet();
      run.onEnd(() => addon.release(set));
      run.waitFor(this.fill(set, positions, run));
      return set;
    });
    const fields = positions.map((position) => stored[position]);
    const { outputs } = b.source('files.scan', {
      state,
      options: { fileRoutine: 'ipc.scan', fileConstants: 0 },
      outputs: outputsOf(fields),
      unitsPerRow: rowBytes(this.columns, 1),
    });
    const parts = valuesOf(b, fields, outputs);
    const types = request.columns.map((column) => this.columns[column].type);
    return { values: types.map((type) => fromParts(b, type, parts.splice(0, partsOf(type).length))) };
  }

  private async fill(set: Handle, positions: readonly number[], run: RunContext): Promise<void> {
    for (const path of await this.locate(run)) {
      const file = await localEntry(path).open();
      const table = await arrow.open(file, {}).finally(() => file.rest?.());
      run.signal.throwIfAborted();
      // As a copy, it does not count among the bytes that the query reads.
      const origin = { ...(file.localOrigin as object), isCopy: true };
      const state = table.createState({ origin, positions, parameters: run.parameters });
      addon.addFile(set, state, []);
      addon.release(state);
    }
  }
}
