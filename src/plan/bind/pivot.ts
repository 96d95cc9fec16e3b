import { bindError, foldName } from '../../catalog/names.ts';
import { MorselError, type Span } from '../../errors.ts';
import { isAggregate } from '../../functions/registry.ts';
import type * as ast from '../../sql/ast.ts';
import { call, castTo, impliedLiteral, selectOf } from '../../sql/grammar/nodes.ts';
import { columnName } from '../../sql/print.ts';
import { rewrite } from '../../sql/rewrite.ts';
import { isNull, not, reference } from '../expression.ts';
import { bareClause, type Clause, type Environment } from './clause.ts';
import { repeatForColumns } from './column-sets.ts';
import { namesIn } from './columns.ts';
import { bindExpression } from './expression.ts';
import { bindFrom, type From } from './from.ts';
import { expandMacro } from './macros.ts';
import { bindText } from './options.ts';
import { assign, filter, project, type Rows } from './plans.ts';
import { distinctTexts } from './probe.ts';
import { nameOf } from './scope.ts';
import { selectFrom } from './select.ts';

const MOST_COLUMNS = 10_000;

/** One column of the result, or for several aggregates one of each. */
interface Cell {
  readonly names: readonly string[];
  readonly tests: readonly ast.Expression[];
}

const itemOf = (expression: ast.Expression, alias?: string): ast.SelectItem => ({
  expression,
  alias,
  span: expression.span,
});

/** The columns that none of the expressions reads. */
function otherColumns({ scope }: From, used: readonly ast.Expression[], span: Span): ast.Expression[] {
  const names = namesIn(used);
  return scope
    .columns()
    .filter((column) => !names.has(foldName(nameOf(column))))
    .map((column) => ({ kind: 'column', parts: [...(column.merged ? [] : column.table.path), nameOf(column)], span }));
}

function cellsOf(clause: Clause, from: From, { key, values }: ast.PivotKey): Cell[] {
  const { environment } = clause;
  const { binder } = environment;
  const { span } = key;
  const cell = (name: string, left: ast.Expression, right: ast.Expression): Cell => ({
    names: [name],
    tests: [{ kind: 'comparison', operator: 'is not distinct from', left, right, span }],
  });
  if (values) {
    return values.map(({ expression, alias }) => {
      const value = expression.kind === 'column' ? impliedLiteral('string', columnName(expression), span) : expression;
      const isNullValue = value.kind === 'constant' && value.value === null;
      return cell(alias ?? (isNullValue ? 'NULL' : bindText(bareClause(environment, 'PIVOT'), value)), key, value);
    });
  }
  const keys = project(from.plan, [assign(binder, bindExpression(clause, key))]);
  return distinctTexts(binder, keys, MOST_COLUMNS, 'A key of PIVOT without IN', span).flatMap((text) =>
    text === null ? [] : cell(text, castTo('varchar', key, span), impliedLiteral('string', text, span)),
  );
}

/** The expression, with each aggregate in it kept to the rows that pass the tests. */
function restricted(environment: Environment, expression: ast.Expression, tests: readonly ast.Expression[]) {
  let aggregates = 0;
  const restrict = (tree: ast.Expression): ast.Expression =>
    rewrite(tree, (node) => {
      if (node.kind !== 'call') return node.kind === 'query' ? node : undefined;
      const expanded = expandMacro(environment.binder, node);
      if (expanded) {
        environment.binder.descend(4, node.span);
        const inner = restrict(expanded);
        environment.binder.depth -= 4;
        return inner;
      }
      if (!isAggregate(node.name) || node.over) return undefined;
      aggregates++;
      const operands = [...tests, ...(node.filter ? [node.filter] : [])];
      if (operands.length === 0) return node;
      return { ...node, filter: operands.length > 1 ? { kind: 'and', operands, span: node.span } : operands[0] };
    });
  const result = restrict(expression);
  if (aggregates === 0) throw bindError('PIVOT needs an aggregate here, such as sum or first.', expression.span);
  return result;
}

/** A grouping, with a filtered aggregate for each combination of the keys' values. */
export function bindPivot(environment: Environment, node: ast.Pivot): Rows {
  const { on, span } = node;
  const from = bindFrom(environment, [node.table]);
  const clause = { environment, scope: from.scope, place: 'PIVOT' };
  const using = node.using.length > 0 ? node.using : [itemOf(call('count_star', [], 'function', span))];
  let cells: Cell[] = [{ names: [], tests: [] }];
  for (const key of on) {
    const own = cellsOf(clause, from, key);
    if (cells.length * own.length * using.length > MOST_COLUMNS) {
      throw new MorselError('LIMIT', `PIVOT can make at most ${MOST_COLUMNS} columns.`, { span });
    }
    cells = cells.flatMap(({ names, tests }) =>
      own.map((cell) => ({ names: [...names, ...cell.names], tests: [...tests, ...cell.tests] })),
    );
  }
  const labels = using.map(
    ({ expression, alias }) =>
      alias ?? (using.length > 1 || on.length === 0 ? columnName(expression, environment.binder.pinnedLiterals) : []),
  );
  const items = cells.flatMap(({ names, tests }) =>
    using.map(({ expression }, at) =>
      itemOf(restricted(environment, expression, tests), names.concat(labels[at]).join('_')),
    ),
  );
  const keys =
    node.groupBy ??
    otherColumns(from, [...on.map(({ key }) => key), ...using.map(({ expression }) => expression)], span);
  const select = selectOf(
    [...keys.map((key) => itemOf(key)), ...items.map(({ expression }) => itemOf(expression, ''))],
    span,
  );
  const rows = selectFrom(environment, from, { ...select, groupBy: [{ kind: 'keys', keys, span }] });
  // The names come last, since as aliases they could hide the columns that later aggregates read.
  return { ...rows, names: [...rows.names.slice(0, keys.length), ...items.map(({ alias }) => alias ?? '')] };
}

/** A list of the columns' names and one of their values are unnested side by side. */
export function bindUnpivot(environment: Environment, node: ast.Unpivot): Rows {
  const { span } = node;
  const from = bindFrom(environment, [node.table]);
  const on = node.on.flatMap((item) => {
    const { expression: source } = item;
    const expression: ast.Expression =
      source.kind === 'star' ? { kind: 'columns', source, unpacked: false, span } : source;
    return repeatForColumns({ environment, scope: from.scope, place: 'UNPIVOT' }, { ...item, expression });
  });
  const labelOf = ({ expression, alias }: ast.SelectItem) => {
    let label = alias;
    rewrite(expression, (part) => {
      const column = part.kind === 'column' && from.scope.find(part.parts.slice(0, -1), columnName(part), span);
      if (column) label ??= nameOf(column);
      return undefined;
    });
    if (label === undefined) throw bindError('UNPIVOT needs a column here, or a name after AS.', expression.span);
    return impliedLiteral('string', label, span);
  };
  const values = on.map(({ expression }) => expression);
  const unnested = (elements: readonly ast.Expression[], name: string) =>
    itemOf(call('unnest', [call('list_value', elements, 'special', span)], 'special', span), name);
  const kept = otherColumns(from, values, span).map((column) => itemOf(column));
  const rows = selectFrom(
    environment,
    from,
    selectOf([...kept, unnested(on.map(labelOf), node.name), unnested(values, node.value)], span),
  );
  const value = reference(rows.sources[kept.length + 1]);
  return node.includeNulls ? rows : { ...rows, plan: filter(rows.plan, not(isNull(value))) };
}
