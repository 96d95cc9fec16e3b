import { NO_RULES, type Table, type UniqueKey } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { columnName } from '../../sql/print.ts';
import { type Field, VARCHAR } from '../../types/sql-type.ts';
import { and, type Column, compare, constant, type Expression, FALSE, isNull, not, reference } from '../expression.ts';
import type { Branch, Plan } from '../logical.ts';
import { aggregateCall } from './aggregates.ts';
import type { Binder } from './binder.ts';
import type { Environment } from './clause.ts';
import { bindCondition } from './expression.ts';
import { readSource } from './from.ts';
import { assign, concatenate, evaluate, filter, join, materialized, project } from './plans.ts';
import { Scope, ScopeTable } from './scope.ts';
import { bigint, call, cast, checked, choose, sized } from './typing.ts';

export function uniqueKeys({ rules = NO_RULES }: Table): UniqueKey[] {
  return [...rules.keys, ...rules.indexes.flatMap(({ key }) => key ?? [])];
}

/** The value for a column of a table, which fails the statement if it is NULL or has a length that the column forbids. */
export function admitted(binder: Binder, table: Table, index: number, value: Expression): Expression {
  const { name, source, rules = NO_RULES } = table;
  const length = rules.lengths?.get(index);
  const about = (problem: string) => `Column "${source.columns[index].name}" of "${name}" ${problem}.`;
  const present = rules.notNull.has(index)
    ? checked(binder, value, isNull(value), { code: 'CONSTRAINT', message: about('is NOT NULL, and was given NULL') })
    : value;
  if (length === undefined) return present;
  return sized(binder, present, length, about(`takes lists of length ${length}, and was given another`));
}

export function bindCheck(
  environment: Environment,
  name: string,
  fields: readonly Field[],
  columns: readonly Column[],
  node: ast.Expression,
) {
  const table = new ScopeTable(
    [name],
    fields.map((field) => field.name),
    (index) => columns[index],
  );
  return bindCondition({ environment, scope: new Scope([table]), place: 'CHECK' }, node);
}

function enforceChecks(binder: Binder, { name, source, rules }: Table, rows: Branch): Branch {
  const [first, ...others] = rows.sources.map(reference);
  const guarded = (rules?.checks ?? []).reduce((value, node) => {
    const condition = bindCheck({ binder, origin: { start: 0, end: 0 } }, name, source.columns, rows.sources, node);
    const message = `A row of "${name}" would break CHECK ${columnName(node)}.`;
    return checked(binder, value, not(condition), { code: 'CONSTRAINT', message });
  }, first);
  return guarded === first ? rows : evaluate(binder, rows, [guarded, ...others]);
}

export const equalIn = (left: Branch, right: Branch): Expression =>
  and(left.sources.map((column, at) => compare('=', reference(column), reference(right.sources[at]))));

export const keyOf = ({ plan, sources }: Branch, key: UniqueKey): Branch => ({
  plan,
  sources: key.columns.map((index) => sources[index]),
});

export function storedKeys(binder: Binder, table: Table, key: UniqueKey): Branch {
  const { plan, column } = readSource(binder, table.source);
  return { plan, sources: key.columns.map((index) => column(index)) };
}

/** A plan with no rows, which fails if two of the given keys are equal. */
export function refuseRepeats(binder: Binder, table: Table, key: UniqueKey, { plan, sources }: Branch): Plan {
  const values = sources.map(reference);
  const count = aggregateCall(binder, 'count_star', []);
  const input = filter(plan, and(values.map((value) => not(isNull(value)))));
  const keys = values.map((value) => assign(binder, value));
  const names = key.columns.map((index) => table.source.columns[index].name).join(', ');
  const rule = `${key.primary ? 'PRIMARY KEY' : 'UNIQUE'} (${names})`;
  const texts = keys.map(({ column }) => cast(binder, reference(column), VARCHAR));
  const message = call(binder, 'concat', [
    constant(VARCHAR, `Two rows of "${table.name}" would be equal in ${rule}: both have (`),
    call(binder, 'concat_ws', [constant(VARCHAR, ', '), ...texts]),
    constant(VARCHAR, ').'),
  ]);
  const verdict = choose(
    compare('>', reference(count.column), bigint(1)),
    call(binder, '$violation', [message]),
    FALSE,
  );
  return filter({ kind: 'aggregate', input, keys, aggregates: [count] }, verdict);
}

/**
 * The same rows, in a plan that first fails if they break a CHECK or one of the keys. With `append` they must also differ from
 * the rows that the table has.
 */
export function enforceConstraints(
  binder: Binder,
  table: Table,
  keys: readonly UniqueKey[],
  given: Branch,
  append: boolean,
) {
  const rows = enforceChecks(binder, table, given);
  if (keys.length === 0) return rows;
  return materialized(binder, rows, (read) => {
    const checks = keys.map((key) => {
      const branches = [keyOf(read(), key)];
      if (append) {
        const [stored, added] = [storedKeys(binder, table, key), keyOf(read(), key)];
        branches.push({ ...stored, plan: join('semi', stored.plan, added.plan, equalIn(stored, added)) });
      }
      const nothing = rows.sources.map(({ type, name }) => assign(binder, constant(type, null), name));
      return project(refuseRepeats(binder, table, key, concatenate(binder, branches)), nothing);
    });
    return concatenate(binder, [...checks, read()]);
  });
}
