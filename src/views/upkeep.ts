import type { Plan } from '../plan/logical.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import { Series } from '../sources/series.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { Changes } from './change.ts';
import { type Delta, deltaOf, holdsAnswers } from './delta.ts';
import { type Store, storeOf } from './store.ts';

type Files = Pick<ReadonlySet<TableSource>, 'has'>;

/** Whether a source that is no file may change unseen, as a connector does. */
export const isUnwatched = (source: TableSource): boolean =>
  !(source instanceof MemoryTable || source instanceof Series);

/** Whether the source tells which rows it gains or loses. */
function tells(source: TableSource, side: keyof Delta, files: Files): boolean {
  if (files.has(source)) return side === 'added';
  const store = storeOf(source);
  if (!store) return source instanceof MemoryTable;
  return store.tellsRows && store.sources.some((inner) => follows(store, inner, side, { has: isUnwatched }));
}

function supposed(source: TableSource, side: keyof Delta): Changes {
  return new Map([[source, { extent: 'rows', before: source, after: source, [side]: source }]]);
}

function follows(store: Store, source: TableSource, side: keyof Delta, files: Files): boolean {
  if (store.sources.some((other) => isUnwatched(other) && !files.has(other))) return false;
  return tells(source, side, files) && store.deltaFor(supposed(source, side)) !== undefined;
}

export const followsAdded = (plan: Plan, source: TableSource, files: Files): boolean =>
  tells(source, 'added', files) && deltaOf(plan, supposed(source, 'added')) !== undefined;

/** A verdict, and then what becomes of added and removed rows of each source. */
export function describeUpkeep(name: string, stores: readonly Store[], files: Files): string {
  if (stores.length === 0) return `${name}: read from the groups of another view`;
  const links = stores.flatMap((store) =>
    store.sources
      .filter((source) => !(source instanceof Series || holdsAnswers(source)))
      .map((source) => ({
        source: source.description,
        added: follows(store, source, 'added', files) ? 'incremental' : 'recomputed',
        removed: follows(store, source, 'removed', files) ? store.onRemoval : 'recomputed',
      })),
  );
  const followed = links.filter(({ added }) => added === 'incremental').length;
  const verdict = followed === 0 ? 'recomputed' : followed === links.length ? 'incremental' : 'partly incremental';
  const lines = links.map(
    ({ source, added, removed }) => `  ${source}: added rows: ${added}; removed rows: ${removed}`,
  );
  if (stores.some(({ table }) => holdsAnswers(table))) lines.push('  the answers of slow functions are kept');
  return [`${name}: ${verdict}`, ...new Set(lines)].join('\n');
}
