import type { CallExpression, Expression, NamedArgument } from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { atArrow, parseLambda } from './lambda.ts';
import { isLabel } from './names.ts';
import { call } from './nodes.ts';
import { parseOrderBy } from './order.ts';
import { parseOver } from './window.ts';

export interface Arguments {
  readonly positional: Expression[];
  readonly named: NamedArgument[];
}

/** In these, `x -> x + 1` is a lambda and not a JSON path. */
const lambdaTakers = words(`
  apply array_apply array_filter array_reduce array_transform filter list_apply list_filter list_reduce list_transform
  reduce
`);

const orderedSetAggregates = new Map([
  ['percentile_cont', 'quantile_cont'],
  ['percentile_disc', 'quantile_disc'],
  ['mode', 'mode'],
]);

/** From the opening parenthesis on. `receiver` is the `x` of `x.f()`. */
export function parseCall(cursor: Cursor, name: string, start: number, receiver?: Expression): Expression {
  cursor.expect('(');
  const quantifier = cursor.acceptOneOf('distinct', 'all');
  const values: Arguments = { positional: receiver ? [receiver] : [], named: [] };
  const isCountStar = name === 'count' && !receiver && !quantifier && cursor.at('*') && cursor.peek().key !== 'exclude';
  if (isCountStar) {
    cursor.advance();
  } else if (quantifier || !(cursor.at(')') || cursor.at('order'))) {
    do {
      if (values.positional.length === 1 && lambdaTakers.has(name) && atArrow(cursor))
        values.positional.push(parseLambda(cursor));
      else parseArgument(cursor, values, false);
    } while (cursor.accept(',') && !cursor.at(')'));
  }
  let nulls = parseNullTreatment(cursor);
  const orderBy = cursor.at('order') ? parseOrderBy(cursor) : undefined;
  nulls ??= parseNullTreatment(cursor);
  if (!cursor.accept(')')) throw cursor.expected('"," or ")"');

  const isBareCount = name === 'count' && values.positional.length === 0;
  const spelling = receiver ? 'method' : 'function';
  const plain = call(isBareCount ? 'count_star' : name, values.positional, spelling, cursor.spanFrom(start));
  const node = { ...plain, named: values.named, distinct: quantifier === 'distinct', orderBy };
  const ordered = cursor.at('within', 'group') ? parseWithinGroup(cursor, node) : node;
  const filter = cursor.accept('filter', '(') ? parseFilter(cursor) : undefined;
  cursor.refuse('export_state');
  // With no OVER after it, as in `lag(abs(x) IGNORE NULLS)`, it belongs to the call around this one.
  if (cursor.peek(2).key === 'over') nulls ??= parseNullTreatment(cursor);
  const over = cursor.accept('over') ? parseOver(cursor) : undefined;
  return { ...ordered, filter, nulls, over, span: cursor.spanFrom(start) };
}

/** Adds one argument to `values`. Only a table function reads `name = value` as a named one. */
export function parseArgument(cursor: Cursor, values: Arguments, isTableFunction: boolean): void {
  const { token, start } = cursor;
  const { key } = cursor.peek();
  if (isLabel(token) && (key === '=>' || key === ':=' || (isTableFunction && key === '='))) {
    cursor.advance();
    cursor.advance();
    const name = isTableFunction ? token.value.toLowerCase() : token.value;
    values.named.push({ name, value: parseExpression(cursor), span: cursor.spanFrom(start) });
    return;
  }
  if (values.named.length > 0) throw cursor.expected('name => value', 'Named arguments come last.');
  cursor.refuse('variadic');
  values.positional.push(parseExpression(cursor));
}

function parseNullTreatment(cursor: Cursor): 'ignore' | 'respect' | undefined {
  if (cursor.accept('ignore', 'nulls')) return 'ignore';
  return cursor.accept('respect', 'nulls') ? 'respect' : undefined;
}

function parseWithinGroup(cursor: Cursor, node: CallExpression): CallExpression {
  if (node.name === 'listagg' && !node.orderBy) {
    cursor.expect('within', 'group', '(');
    const ordered = { ...node, orderBy: parseOrderBy(cursor) };
    cursor.expect(')');
    return ordered;
  }
  const name = orderedSetAggregates.get(node.name);
  if (name === undefined) throw cursor.unsupported(`WITHIN GROUP on ${node.name}`);
  if (node.orderBy || node.distinct) throw cursor.error('WITHIN GROUP cannot follow DISTINCT or another ORDER BY.');
  cursor.expect('within', 'group', '(');
  const orderBy = parseOrderBy(cursor);
  if (orderBy.length > 1) throw cursor.error('Expected one sort key in WITHIN GROUP.', orderBy[1].span);
  cursor.expect(')');
  return { ...node, name, arguments: [orderBy[0].expression, ...node.arguments], orderBy, spelling: 'withinGroup' };
}

function parseFilter(cursor: Cursor): Expression {
  cursor.accept('where');
  const condition = parseExpression(cursor);
  cursor.expect(')');
  return condition;
}
