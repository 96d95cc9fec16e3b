import type { Builder } from '../bytecode/builder.ts';
import { internal } from '../errors.ts';
import { TableReader, type VersionedTable } from '../sources/memory-table/reader.ts';
import { SteadySummaries } from '../sources/memory-table/steady.ts';
import type { StoredTable } from '../sources/memory-table/stored-table.ts';
import type { TableVersion } from '../sources/memory-table/version.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../sources/table-source.ts';
import type { Field } from '../types/sql-type.ts';

/** What a commit does to one source. Where `extent` is `rows`, `after` is `before` less `removed` and with `added`. */
export interface Change {
  readonly extent: 'none' | 'rows' | 'unknown';
  readonly before: TableSource;
  readonly after: TableSource;
  readonly added?: TableSource | undefined;
  readonly removed?: TableSource | undefined;
}

/** By the source that the plan of a view names. */
export type Changes = ReadonlyMap<TableSource, Change>;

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

export type Role = 'before' | 'after' | 'added' | 'removed';

const slots = new WeakMap<MemoryTable, Partial<Record<Role, Slot>>>();

export function slotOf(table: MemoryTable, role: Role): Slot {
  const own = slots.getOrInsertComputed(table, () => ({}));
  own[role] ??= new Slot(`${table.description} (${role})`, table.columns);
  return own[role];
}
