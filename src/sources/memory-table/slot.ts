import type { Builder } from '../../bytecode/builder.ts';
import { internal } from '../../errors.ts';
import type { Field } from '../../types/sql-type.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import { TableReader, type VersionedTable } from './reader.ts';
import { SteadySummaries } from './steady.ts';
import type { StoredTable } from './stored-table.ts';
import type { TableVersion } from './version.ts';

/** Stands for other rows in each commit, so that the programs that read it can be kept. */
export class Slot implements TableSource, VersionedTable {
  readonly description: string;
  readonly columns: readonly Field[];
  readonly steady = new SteadySummaries();
  shown: StoredTable | undefined;

  constructor(description: string, columns: readonly Field[]) {
    this.description = description;
    this.columns = columns;
  }

  get isDropped(): boolean {
    return this.shown === undefined;
  }

  get version(): TableVersion {
    return this.rows.version;
  }

  estimateRows(): number {
    return this.rows.estimateRows();
  }

  estimateColumn(column: number): ColumnEstimates {
    return this.rows.estimateColumn(column);
  }

  sample(): TableSource {
    return this.rows.sample();
  }

  scan(b: Builder, request: ScanRequest): Scan {
    return b.program.once(this, () => new TableReader(this, b.program)).scan(b, request);
  }

  private get rows(): StoredTable {
    return this.shown ?? internal(`${this.description} was read outside a commit`);
  }
}
