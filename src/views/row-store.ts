import { DEFAULT_FRAME } from '../plan/bind/plans.ts';
import { compare, reference } from '../plan/expression.ts';
import type { Branch, Plan, PlanContext } from '../plan/logical.ts';
import { assign, callAggregate, filter, group, join } from '../plan/transform-build.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';
import { BIGINT } from '../types/sql-type.ts';
import { type Changes, slotOf } from './change.ts';
import { asOf, type Delta } from './delta.ts';
import { alike, type Loader, type Staging, Store, scanOf, sumOf, unionOf, withIdentity } from './store.ts';

/** EXCEPT ALL, in which only the rows that equal a removed one are sorted. */
function without(table: TableSource, removed: TableSource, context: PlanContext): Branch[] {
  const [untouched, unwanted, touched, counted] = [table, removed, table, removed].map((source) =>
    withIdentity(scanOf(source, context), context),
  );
  const width = table.columns.length;
  const others = join('anti', untouched.plan, unwanted.plan, alike(untouched.sources, unwanted.sources));

  const keys = counted.sources.map((value) => assign(reference(value), 'key', context));
  const count = callAggregate('count_star', [], context);
  const keyValues = keys.map(({ column }) => column);
  const input = join('inner', touched.plan, group(counted.plan, keys, [count]), alike(touched.sources, keyValues));
  const column = context.newColumn('copy', BIGINT);
  const calls = [{ column, function: 'row_number', args: [], frame: DEFAULT_FRAME } as const];
  const numbered: Plan = { kind: 'window', input, partitionBy: keyValues.map(reference), orderBy: [], calls };
  const spare = filter(numbered, [compare('>', reference(column), reference(count.column))]);
  return [
    { plan: others, sources: untouched.sources.slice(0, width) },
    { plan: spare, sources: touched.sources.slice(0, width) },
  ];
}

/** Keeps the rows of a plan as they are. */
export class RowStore extends Store {
  readonly onRemoval = 'incremental';
  readonly tellsRows = true;
  private readonly columns: Branch['sources'];

  constructor(table: MemoryTable, { plan, sources }: Branch) {
    super(table, plan, plan);
    this.columns = sources;
  }

  async recompute(changes: Changes, loader: Loader): Promise<Staging> {
    const rows = () => ({ plan: asOf('after', this.input, changes), sources: this.columns });
    return { staged: await loader.load('all', this.table, 'replace', rows) };
  }

  async follow(delta: Delta, _: Changes, loader: Loader): Promise<Staging | undefined> {
    const { table } = this;
    const rowsOf = (side: keyof Delta) => (context: PlanContext) => sumOf(delta[side], this.columns, context);
    const append = async () => {
      const staged = await loader.load('append', table, 'append', rowsOf('added'));
      return { staged, rows: { added: staged.loaded } };
    };
    if (delta.removed.length === 0) return append();

    const setAside = async (side: keyof Delta) => {
      const rows = await loader.load(side, table.blank, 'replace', rowsOf(side));
      loader.show(table, side, rows);
      return rows;
    };
    const removed = await setAside('removed');
    if (removed.rowCount === 0) return delta.added.length > 0 ? append() : undefined;
    const added = delta.added.length > 0 ? await setAside('added') : undefined;
    const gained = (context: PlanContext) => (added ? [scanOf(slotOf(table, 'added'), context)] : []);
    const staged = await loader.load('exchange', table, 'replace', (context) =>
      unionOf([...without(table, slotOf(table, 'removed'), context), ...gained(context)], context),
    );
    return { staged, rows: { added, removed } };
  }
}
