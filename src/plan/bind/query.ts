import { foldName, sameName } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import { isIntegral } from '../../types/sql-type.ts';
import { type Expression, reference } from '../expression.ts';
import type { Assignment } from '../logical.ts';
import { bareClause, type Environment, syntaxKey } from './clause.ts';
import { withCommonTables } from './common-tables.ts';
import { bindExpression } from './expression.ts';
import { bindLimit, bindOrderBy, sort } from './ordering.ts';
import { assign, passThrough, project, type Rows } from './plans.ts';
import { Scope, ScopeTable } from './scope.ts';
import { bindSelect } from './select.ts';
import { bindSetOperation } from './set-operations.ts';
import { unify } from './typing.ts';

/** A query takes this many times the stack that an expression does. */
const QUERY_DEPTH = 4;

export function bindQuery(outer: Environment, query: ast.Query): Rows {
  outer.binder.descend(QUERY_DEPTH, query.span);
  const rows = withCommonTables(outer, query.with, (environment) => {
    const { body } = query;
    if (body.kind !== 'select') return orderAndLimit(environment, bindBody(environment, body), query);
    const selected = bindSelect(environment, body, query.orderBy);
    return { ...selected, plan: bindLimit(environment, selected.plan, query) };
  });
  outer.binder.depth -= QUERY_DEPTH;
  return rows;
}

function bindBody(environment: Environment, body: ast.Values | ast.SetOperation | ast.Query): Rows {
  if (body.kind === 'query') return bindQuery(environment, body);
  return body.kind === 'values' ? bindValues(environment, body) : bindSetOperation(environment, body);
}

function bindValues(environment: Environment, values: ast.Values): Rows {
  const { binder } = environment;
  const clause = bareClause(environment, 'VALUES');
  const span = environment.origin ?? values.span;
  const cells = values.rows[0].map((_, at) => {
    const written = values.rows.map((row) => bindExpression(clause, row[at]));
    // An integer in the first row keeps its type, so that later rows cannot narrow the column.
    if (isIntegral(written[0].type)) written[0] = { ...written[0] };
    return unify(binder, written, 'combine', `Column ${at + 1} of VALUES`, span);
  });
  const names = cells.map((_, at) => `col${at}`);
  const columns = cells.map(([first], at) => binder.column(names[at], first.type));
  const rows = values.rows.map((_, row) => cells.map((column) => column[row]));
  return { plan: { kind: 'values', columns, rows }, sources: columns, names };
}

/** The place of the item, in any SELECT of a set operation, that is written or named as `node` is. */
function placeAmongOperands(body: ast.QueryBody, node: ast.Expression): number | undefined {
  if (body.kind === 'values') return undefined;
  if (body.kind === 'query') return placeAmongOperands(body.body, node);
  if (body.kind === 'setOperation') {
    if (body.byName) return undefined;
    return body.operands.map((operand) => placeAmongOperands(operand, node)).find((place) => place !== undefined);
  }
  const written = foldName(syntaxKey(node));
  const name = node.kind === 'column' && node.parts.length === 1 ? node.parts[0] : undefined;
  for (const [place, { expression, alias }] of body.items.entries()) {
    if (expression.kind === 'star') break;
    const itemName = alias ?? (expression.kind === 'column' ? expression.parts.at(-1) : undefined);
    if (name !== undefined && itemName !== undefined && sameName(name, itemName)) return place;
    if (foldName(syntaxKey(expression)) === written) return place;
  }
  return undefined;
}

/** ORDER BY and LIMIT over rows that are not those of one SELECT, so that only their own columns can be seen. */
export function orderAndLimit(environment: Environment, rows: Rows, query: ast.Query): Rows {
  if (query.orderBy.length === 0) return { ...rows, plan: bindLimit(environment, rows.plan, query) };
  const { binder } = environment;
  const table = new ScopeTable(['unnamed_subquery'], rows.names, (index) => rows.sources[index]);
  const clause = { environment, scope: new Scope([table]), place: 'ORDER BY' };
  const columns = rows.sources.map(reference);
  const computed: Assignment[] = [];
  const resolve = (node: ast.Expression): Expression => {
    const parts = node.kind === 'column' ? node.parts : [];
    const byName = (name: string | undefined) => (name === undefined ? undefined : table.find(foldName(name))?.index);
    const place =
      (parts.length === 1 ? byName(parts[0]) : undefined) ??
      placeAmongOperands(query.body, node) ??
      (byName(parts[0]) === undefined ? byName(parts.at(-1)) : undefined);
    if (place !== undefined) return columns[place];
    const assignment = assign(binder, bindExpression(clause, node));
    computed.push(assignment);
    return reference(assignment.column);
  };
  const keys = bindOrderBy(clause, query.orderBy, columns, resolve);
  const input = computed.length > 0 ? project(rows.plan, [...rows.sources.map(passThrough), ...computed]) : rows;
  return { ...rows, plan: bindLimit(environment, sort(input.plan, keys), query) };
}
