import { Slot } from '../sources/memory-table/slot.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';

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

export type Role = 'before' | 'after' | 'added' | 'removed';

const slots = new WeakMap<MemoryTable, Partial<Record<Role, Slot>>>();

export function slotOf(table: MemoryTable, role: Role): Slot {
  const own = slots.getOrInsertComputed(table, () => ({}));
  own[role] ??= new Slot(`${table.description} (${role})`, table.columns);
  return own[role];
}
