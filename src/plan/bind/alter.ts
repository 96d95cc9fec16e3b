import { bindError, foldName, sameName } from '../../catalog/names.ts';
import { NO_RULES, type Table, type TableRules, type UniqueKey } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { constant, type Expression, reference } from '../expression.ts';
import type { Binder } from './binder.ts';
import type { BoundChange, BoundWrite } from './bound.ts';
import type { Clause } from './clause.ts';
import { namesIn } from './columns.ts';
import { admitted, enforceConstraints, uniqueKeys } from './constraints.ts';
import { bindDefault, change, NO_CHANGE } from './definitions.ts';
import { bindExpression } from './expression.ts';
import { allRows, nameTable, readRows, readSource } from './from.ts';
import { evaluate } from './plans.ts';
import { Target } from './target.ts';
import { bindSizedType, cast, firstRepeat } from './typing.ts';

/** A column as the table is to have it. `origin` is its place before. */
interface Draft {
  readonly name: string;
  readonly value: Expression;
  readonly notNull: boolean;
  readonly length: number | undefined;
  readonly default: ast.Expression | undefined;
  readonly origin?: number;
}

type ColumnAction = Exclude<ast.AlterAction, { kind: 'rename' }>;

/** Undefined where IF EXISTS or IF NOT EXISTS leaves nothing to do. */
function altered(clause: Clause, target: Target, drafts: readonly Draft[], action: ColumnAction): Draft[] | undefined {
  const { binder } = clause.environment;
  const has = (name: string) => drafts.some((draft) => sameName(draft.name, name));
  if (action.kind === 'addColumn') {
    const { definition } = action;
    if (action.optional && has(definition.name)) return undefined;
    const { type, length } = bindSizedType(definition.type);
    const value = definition.default ? bindDefault(binder, definition.default, type) : constant(type, null);
    return [...drafts, { ...definition, value, length }];
  }
  const { name, span } = action.column;
  if (action.kind === 'dropColumn' && action.optional && !has(name)) return undefined;
  const [index] = target.indexesOf([action.column]);
  const draft = drafts[index];
  const keys = uniqueKeys(target.table).filter(({ columns }) => columns.includes(index));
  if (action.kind === 'dropColumn' || action.kind === 'renameColumn') {
    const read = namesIn(target.table.rules?.checks ?? []);
    if (read.has(foldName(name))) throw bindError(`Column "${name}" is read by a CHECK, and must keep its name.`, span);
  }
  const changed = (parts: Partial<Draft>) => drafts.with(index, { ...draft, ...parts });
  switch (action.kind) {
    case 'dropColumn':
      if (keys.length > 0) throw bindError(`Column "${name}" is part of a key, and cannot be dropped.`, span);
      if (drafts.length === 1) throw bindError('A table needs at least one column.', span);
      return drafts.toSpliced(index, 1);
    case 'renameColumn':
      return changed({ name: action.to });
    case 'setType': {
      const { type, length } = bindSizedType(action.type);
      if (draft.default) bindDefault(binder, draft.default, type);
      return changed({
        value: cast(binder, action.using ? bindExpression(clause, action.using) : draft.value, type, span),
        length,
      });
    }
    case 'setDefault':
      if (action.value) bindDefault(binder, action.value, draft.value.type);
      return changed({ default: action.value });
    case 'setNotNull':
      if (!action.notNull && keys.some(({ primary }) => primary)) {
        throw bindError(`Column "${name}" is part of the PRIMARY KEY, and must stay NOT NULL.`, span);
      }
      return changed({ notNull: action.notNull });
  }
}

function rulesFor(drafts: readonly Draft[], { keys, indexes, checks }: TableRules): TableRules {
  const moved = (key: UniqueKey) => ({
    ...key,
    columns: key.columns.map((index) => drafts.findIndex(({ origin }) => origin === index)),
  });
  return {
    notNull: new Set(drafts.flatMap(({ notNull }, index) => (notNull ? index : []))),
    defaults: new Map(drafts.flatMap((draft, index) => (draft.default ? [[index, draft.default] as const] : []))),
    lengths: new Map(drafts.flatMap(({ length }, index) => (length ? [[index, length] as const] : []))),
    checks,
    keys: keys.map(moved),
    indexes: indexes.map(({ name, key }) => ({ name, key: key && moved(key) })),
  };
}

/** A change of columns copies the rows into a new table, which takes the old one's place once all of them fit. */
export function bindAlterTable(
  binder: Binder,
  { name, ifExists, action, span }: ast.AlterTable,
): BoundChange | BoundWrite {
  const { catalog } = binder.context;
  if (ifExists && !catalog.find(name.parts)) return NO_CHANGE;
  const located = catalog.require(name.parts, name.span);
  if (action.kind === 'rename') {
    const taken = located.schema.relations.get(action.to);
    if (taken && taken !== located.relation) throw bindError(`"${taken.name}" already exists.`, span);
    return change(() => catalog.rename(located, action.to));
  }
  const target = new Target(binder, name.parts, name.span);
  const { rules = NO_RULES } = target.table;
  const rows = allRows(readSource(binder, target.storage));
  const before = rows.sources.map((column, origin) => ({
    name: column.name,
    value: reference(column),
    notNull: rules.notNull.has(origin),
    length: rules.lengths?.get(origin),
    default: rules.defaults.get(origin),
    origin,
  }));
  const { scope } = nameTable(readRows(rows), target.path);
  const drafts = altered({ environment: { binder }, scope, place: 'ALTER TABLE' }, target, before, action);
  if (!drafts) return NO_CHANGE;
  const repeated = firstRepeat(drafts.map((draft) => draft.name));
  if (repeated !== undefined) throw bindError(`Column "${repeated}" already exists.`, span);
  const fields = drafts.map((draft) => ({ name: draft.name, type: draft.value.type }));
  const source = binder.context.newTable(target.table.name, fields);
  const table: Table = { ...target.table, source, rules: rulesFor(drafts, rules) };
  const computed = evaluate(
    binder,
    rows,
    drafts.map(({ value }) => value),
  );
  const checked = evaluate(
    binder,
    computed,
    computed.sources.map((column, at) => admitted(binder, table, at, reference(column))),
  );
  const branch = enforceConstraints(binder, table, action.kind === 'setType' ? uniqueKeys(table) : [], checked, false);
  const publish = () => catalog.define(located.schema, table);
  return { kind: 'write', table: source, mode: 'append', branch, counts: 'written', publish };
}
