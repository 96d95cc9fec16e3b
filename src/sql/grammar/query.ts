/** What surrounds a SELECT: WITH, set operations, ORDER BY and LIMIT. */

import type {
  CommonTable,
  Expression,
  Query,
  QueryBody,
  SetOperation,
  TableReference,
  Values,
  WithClause,
} from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { isName, parseColumnAliases, parseName, parseQualifiedName } from './names.ts';
import { asQuery, impliedLiteral, selectAllFrom } from './nodes.ts';
import { parseOrderBy } from './order.ts';
import { parsePivotStatement, parseUnpivotStatement } from './pivot.ts';
import { parseSelect } from './select.ts';
import { parseDescribed } from './statement.ts';

export function parseParenthesizedQuery(cursor: Cursor): Query {
  cursor.expect('(');
  const query = parseQuery(cursor);
  cursor.expect(')');
  return query;
}

/** `leading` is a WITH clause that was read before it was known that a query follows. */
export function parseQuery(cursor: Cursor, leading?: WithClause): Query {
  cursor.descend();
  const start = leading?.span.start ?? cursor.start;
  const withClause = leading ?? parseWith(cursor);
  let body = parseSetOperations(cursor, false);
  const { columnsCount } = cursor;
  const orderBy = cursor.at('order') ? parseOrderBy(cursor) : [];
  if (body.kind === 'select' && cursor.columnsCount > columnsCount) body = { ...body, hasColumns: true };
  const { limit, offset } = parseLimits(cursor);
  if (cursor.at('for')) throw cursor.unsupported('Locking rows with FOR');
  cursor.ascend();
  return mergeParentheses({
    kind: 'query',
    with: withClause,
    body,
    orderBy,
    limit,
    offset,
    span: cursor.spanFrom(start),
  });
}

/** `(SELECT a FROM t) ORDER BY b` may sort by a column that it does not select, as if it had no parentheses. */
function mergeParentheses(outer: Query): Query {
  const inner = outer.body;
  if (inner.kind !== 'query') return outer;
  const outerSorts = outer.orderBy.length > 0;
  const outerCuts = outer.limit !== undefined || outer.offset !== undefined;
  const innerCuts = inner.limit !== undefined || inner.offset !== undefined;
  const clashes = (innerCuts && (outerSorts || outerCuts)) || (outerSorts && inner.orderBy.length > 0);
  if (clashes || (inner.with && outer.with)) return outer;
  return {
    ...outer,
    with: outer.with ?? inner.with,
    body: inner.body,
    orderBy: outerSorts ? outer.orderBy : inner.orderBy,
    limit: outer.limit ?? inner.limit,
    offset: outer.offset ?? inner.offset,
  };
}

export function parseWith(cursor: Cursor): WithClause | undefined {
  const { start } = cursor;
  if (!cursor.accept('with')) return undefined;
  const recursive = isName(cursor.peek()) && cursor.accept('recursive');
  const tables = cursor.list(parseCommonTable, () => cursor.atQuery());
  return { recursive, tables, span: cursor.spanFrom(start) };
}

const changes = words('insert update delete');

function parseCommonTable(cursor: Cursor): CommonTable {
  const { start } = cursor;
  const name = parseName(cursor, 'a name for the query in WITH');
  const columns = parseColumnAliases(cursor);
  cursor.refuse('using', 'key');
  cursor.expect('as');
  const materialized = cursor.accept('not', 'materialized') ? false : cursor.accept('materialized') || undefined;
  if (cursor.at('(') && changes.has(cursor.peek().key)) {
    throw cursor.unsupported(`${cursor.peek().key.toUpperCase()} inside WITH`);
  }
  cursor.descend();
  const query = parseParenthesizedQuery(cursor);
  cursor.ascend();
  cursor.refuse('search');
  cursor.refuse('cycle');
  return { name, columns, materialized, query, span: cursor.spanFrom(start) };
}

/** A chain of INTERSECT, which binds more tightly, or else of UNION and EXCEPT. */
function parseSetOperations(cursor: Cursor, isIntersection: boolean): QueryBody {
  const { start } = cursor;
  let result = isIntersection ? parseOperand(cursor) : parseSetOperations(cursor, true);
  let chain: SetOperation | undefined;
  let operands: Query[] = [];
  for (;;) {
    const operator = isIntersection ? cursor.acceptOneOf('intersect') : cursor.acceptOneOf('union', 'except');
    if (operator === undefined) return result;
    const all = cursor.acceptOneOf('all', 'distinct') === 'all';
    if (operator !== 'union' && cursor.at('by', 'name')) throw cursor.unsupported(`${operator.toUpperCase()} BY NAME`);
    const byName = cursor.accept('by', 'name');
    cursor.refuse('corresponding');
    if (chain?.operator !== operator || chain.all !== all || chain.byName !== byName) operands = [asQuery(result)];
    operands.push(asQuery(isIntersection ? parseOperand(cursor) : parseSetOperations(cursor, true)));
    chain = { kind: 'setOperation', operator, all, byName, operands, span: cursor.spanFrom(start) };
    result = chain;
  }
}

/** Statements that are another way to write a table. */
function parseTableStatement(cursor: Cursor): TableReference | undefined {
  const { key, start } = cursor.token;
  if (key === 'pivot' || key === 'pivot_wider') return parsePivotStatement(cursor);
  if (key === 'unpivot' || key === 'pivot_longer') return parseUnpivotStatement(cursor);
  const form = cursor.acceptOneOf('summarize', 'describe');
  return form && { kind: 'description', form, target: parseDescribed(cursor), span: cursor.spanFrom(start) };
}

function parseOperand(cursor: Cursor): QueryBody {
  const { key, start } = cursor.token;
  if (key === 'select' || key === 'from') return parseSelect(cursor);
  if (key === '(') return parseParenthesizedQuery(cursor);
  if (key === 'values') return parseValues(cursor);
  if (cursor.accept('table')) {
    const name = parseQualifiedName(cursor, "a table's name");
    return selectAllFrom({ kind: 'table', name, alias: undefined, span: name.span }, cursor.spanFrom(start));
  }
  const table = parseTableStatement(cursor);
  if (table) return selectAllFrom(table, table.span);
  if (key === 'show') throw cursor.unsupported('SHOW inside a query');
  throw cursor.expected('SELECT, FROM or VALUES');
}

export function parseValues(cursor: Cursor, allowsTrailingComma = true): Values {
  const { start } = cursor.advance();
  const rows: Expression[][] = [];
  do {
    const rowStart = cursor.start;
    const row = cursor.parenthesized(parseValueOrDefault);
    if (rows.length > 0 && row.length !== rows[0].length) {
      const message = `Expected ${rows[0].length} values as in the first row, but found ${row.length}.`;
      throw cursor.error(message, cursor.spanFrom(rowStart));
    }
    rows.push(row);
  } while (cursor.at(',', '(') && cursor.accept(','));
  // In FROM, a comma that no row follows comes before the next table.
  if (allowsTrailingComma) cursor.accept(',');
  return { kind: 'values', rows, span: cursor.spanFrom(start) };
}

export function parseValueOrDefault(cursor: Cursor): Expression {
  const { start } = cursor;
  return cursor.accept('default') ? { kind: 'default', span: cursor.spanFrom(start) } : parseExpression(cursor);
}

/** LIMIT or FETCH, and OFFSET, in either order. */
function parseLimits(cursor: Cursor): Pick<Query, 'limit' | 'offset'> {
  const leadingOffset = parseOffset(cursor);
  const limit = cursor.accept('limit') ? parseLimit(cursor) : parseFetch(cursor);
  return { limit, offset: leadingOffset ?? parseOffset(cursor) };
}

function parseOffset(cursor: Cursor): Expression | undefined {
  if (!cursor.accept('offset')) return undefined;
  const offset = parseExpression(cursor);
  cursor.acceptOneOf('row', 'rows');
  return offset;
}

function parseLimit(cursor: Cursor): Expression | undefined {
  if (cursor.accept('all')) return undefined;
  const afterSign = cursor.peek(2);
  const hasPercentSign =
    cursor.peek().key === '%' && (afterSign.kind === 'end' || /^(;|\)|offset)$/.test(afterSign.key));
  const limit = hasPercentSign ? undefined : parseExpression(cursor);
  if (hasPercentSign || cursor.at('percent')) throw cursor.unsupported('LIMIT by a percentage');
  if (cursor.at(',')) throw cursor.expected('OFFSET', 'Write LIMIT count OFFSET skipped.');
  return limit;
}

function parseFetch(cursor: Cursor): Expression | undefined {
  if (!cursor.accept('fetch')) return undefined;
  cursor.expectOneOf('first', 'next');
  const isOne = cursor.at('row') || cursor.at('rows');
  const count = isOne ? impliedLiteral('integer', '1', cursor.tokenSpan()) : parseExpression(cursor);
  cursor.refuse('percent');
  cursor.expectOneOf('row', 'rows');
  cursor.refuse('with', 'ties');
  cursor.expect('only');
  return count;
}
