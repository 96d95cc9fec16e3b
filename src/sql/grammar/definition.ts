/** Statements that change the catalog: CREATE, DROP, ATTACH and DETACH. */
import type {
  Attach,
  ColumnDefinition,
  CreateIndex,
  CreateTable,
  CreateView,
  Detach,
  Drop,
  Expression,
  KeyConstraint,
  OnExisting,
  StatementBody,
} from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { Precedence, parseAbove, parseExpression, parseParenthesized } from './expression.ts';
import { parseExternalTable } from './external.ts';
import { parseColumnAliases, parseIdentifier, parseName, parseQualifiedName } from './names.ts';
import { parseOrderItem } from './order.ts';
import { parseQuery } from './query.ts';
import { parseType } from './type.ts';

const unsupportedObjects = words(`
  aggregate database domain extension foreign persistent procedure recursive role secret sequence
  trigger type unlogged user
`);

/** What the words between CREATE and the name say. */
interface Creation {
  readonly start: number;
  readonly onExisting: OnExisting;
  readonly temporary: boolean;
}

export function parseCreate(cursor: Cursor): StatementBody {
  const { start } = cursor.advance();
  const replaces = cursor.accept('or', 'replace');
  const temporary = cursor.accept('local', 'temporary') || cursor.acceptOneOf('temp', 'temporary') !== undefined;
  if (cursor.accept('external', 'table')) {
    return parseExternalTable(cursor, start, parseOnExisting(cursor, replaces), temporary);
  }
  if (unsupportedObjects.has(cursor.token.key)) throw cursor.unsupported(`CREATE ${cursor.token.key.toUpperCase()}`);
  if (cursor.acceptOneOf('macro', 'function')) return parseMacro(cursor, start, parseOnExisting(cursor, replaces));
  const materialized = cursor.at('materialized', 'view') && cursor.accept('materialized');
  const unique = cursor.at('unique', 'index') && cursor.accept('unique');
  const object = temporary
    ? cursor.expectOneOf('table', 'view')
    : cursor.expectOneOf('table', 'view', 'schema', 'index');
  const creation = { start, onExisting: parseOnExisting(cursor, replaces), temporary };
  switch (object) {
    case 'table':
      return parseCreateTable(cursor, creation);
    case 'view':
      return parseCreateView(cursor, creation, materialized);
    case 'index':
      return parseCreateIndex(cursor, creation, unique);
    case 'schema': {
      const name = parseQualifiedName(cursor, "a schema's name");
      return { kind: 'createSchema', name, onExisting: creation.onExisting, span: cursor.spanFrom(start) };
    }
  }
}

function parseOnExisting(cursor: Cursor, replaces: boolean): OnExisting {
  const { start } = cursor;
  if (!cursor.accept('if', 'not')) return replaces ? 'replace' : 'error';
  cursor.expect('exists');
  if (replaces)
    throw cursor.error('Expected either OR REPLACE or IF NOT EXISTS, but found both.', cursor.spanFrom(start));
  return 'ignore';
}

function parseCreateTable(cursor: Cursor, { start, onExisting, temporary }: Creation): CreateTable {
  const name = parseQualifiedName(cursor, "a table's name");
  const table = { kind: 'createTable', name, onExisting, temporary } as const;
  const hasAliases = cursor.at('(') && cursor.peek().key !== ')' && [',', ')'].includes(cursor.peek(2).key);
  if (hasAliases || !cursor.at('(')) {
    const aliases = parseColumnAliases(cursor);
    if (!cursor.accept('as')) throw cursor.expected('AS and a query, or columns with their types in parentheses');
    const query = parseQuery(cursor);
    if (cursor.at('with', 'no')) throw cursor.unsupported('WITH NO DATA');
    cursor.accept('with', 'data');
    return { ...table, columns: [], keys: [], query, aliases, span: cursor.spanFrom(start) };
  }
  const columns: ColumnDefinition[] = [];
  const keys: KeyConstraint[] = [];
  const checks: Expression[] = [];
  cursor.parenthesized(() => {
    if (!tableConstraints.has(cursor.token.key)) return columns.push(parseColumn(cursor, keys, checks));
    if (cursor.accept('constraint')) parseName(cursor);
    return cursor.accept('check') ? checks.push(parseParenthesized(cursor)) : keys.push(parseTableKey(cursor));
  });
  const [, secondPrimary] = keys.filter((key) => key.primary);
  if (secondPrimary) throw cursor.error('Expected one PRIMARY KEY, but found a second.', secondPrimary.span);
  if (columns.length === 0) throw cursor.error('Expected at least one column.', cursor.spanFrom(start));
  cursor.refuse('on', 'commit');
  cursor.refuse('partition', 'by');
  if (cursor.at('with')) throw cursor.unsupported('WITH options on a table');
  return { ...table, columns, keys, checks, query: undefined, aliases: [], span: cursor.spanFrom(start) };
}

export const tableConstraints = words('constraint primary unique check foreign like');

function parseTableKey(cursor: Cursor): KeyConstraint {
  const { start } = cursor;
  if (cursor.at('like')) throw cursor.unsupported('CREATE TABLE with LIKE');
  cursor.refuse('foreign', 'key');
  const primary = parseKeyKind(cursor);
  const columns = cursor.parenthesized(parseIdentifier);
  cursor.refuse('deferrable');
  return { primary, columns, span: cursor.spanFrom(start) };
}

/** Whether it is PRIMARY KEY rather than UNIQUE. */
function parseKeyKind(cursor: Cursor): boolean {
  const primary = cursor.expectOneOf('primary', 'unique') === 'primary';
  if (primary) cursor.expect('key');
  else cursor.refuse('nulls', 'not');
  return primary;
}

/** Adds the constraints that are declared on the column to `keys` and `checks`. */
export function parseColumn(cursor: Cursor, keys: KeyConstraint[], checks: Expression[]): ColumnDefinition {
  const column = parseIdentifier(cursor);
  refuseColumnClauses(cursor);
  const type = parseType(cursor);
  let notNull: boolean | undefined;
  let defaultValue: Expression | undefined;
  for (;;) {
    const { start } = cursor;
    if (cursor.accept('constraint')) parseName(cursor);
    refuseColumnClauses(cursor);
    if (cursor.at('primary') || cursor.at('unique')) {
      keys.push({ primary: parseKeyKind(cursor), columns: [column], span: cursor.spanFrom(start) });
    } else if (cursor.accept('check')) {
      checks.push(parseParenthesized(cursor));
    } else if (cursor.at('not') || cursor.at('null')) {
      const forbidsNull = cursor.accept('not');
      cursor.expect('null');
      if (notNull === !forbidsNull)
        throw cursor.error('Expected NULL or NOT NULL, but found both.', cursor.spanFrom(start));
      notNull = forbidsNull;
    } else if (defaultValue === undefined && cursor.accept('default')) {
      // Stops before a NOT NULL that follows.
      defaultValue = parseAbove(cursor, Precedence.is);
    } else {
      const span = cursor.spanFrom(column.span.start);
      return { name: column.name, type, notNull: notNull ?? false, default: defaultValue, span };
    }
  }
}

function refuseColumnClauses(cursor: Cursor): void {
  if (cursor.at('generated') || cursor.at('as')) throw cursor.unsupported('A GENERATED column');
  for (const keyword of ['references', 'collate', 'deferrable']) cursor.refuse(keyword);
  cursor.refuse('using', 'compression');
}

function parseCreateView(
  cursor: Cursor,
  { start, onExisting, temporary }: Creation,
  materialized: boolean,
): CreateView {
  const name = parseQualifiedName(cursor, "a view's name");
  const aliases = parseColumnAliases(cursor);
  cursor.expect('as');
  const query = parseQuery(cursor);
  if (cursor.at('with')) throw cursor.unsupported('WITH after the query of a view');
  cursor.bakeLiteralsSince(query.span.start);
  const text = cursor.text.slice(query.span.start, query.span.end);
  const span = cursor.spanFrom(start);
  return { kind: 'createView', name, onExisting, temporary, materialized, aliases, query, text, span };
}

function parseMacro(cursor: Cursor, start: number, onExisting: OnExisting): StatementBody {
  const name = parseName(cursor, "a macro's name").toLowerCase();
  if (cursor.at('.')) throw cursor.unsupported('A macro in a schema');
  cursor.expect('(');
  const parameters = cursor.listUntil(')', () => {
    const parameter = parseName(cursor, "a parameter's name");
    if (cursor.token.kind === 'word') throw cursor.unsupported('A parameter with a type');
    return { name: parameter, default: cursor.acceptOneOf(':=', '=>') && parseExpression(cursor) };
  });
  cursor.expect('as');
  const body = cursor.accept('table') ? parseQuery(cursor) : parseExpression(cursor);
  if (cursor.at(',')) throw cursor.unsupported('A macro with overloads');
  return { kind: 'createMacro', name, parameters, body, onExisting, span: cursor.spanFrom(start) };
}

function parseCreateIndex(cursor: Cursor, { start, onExisting }: Creation, unique: boolean): CreateIndex {
  const name = parseName(cursor, "an index's name");
  cursor.expect('on');
  const table = parseQualifiedName(cursor, "a table's name");
  if (cursor.at('using')) throw cursor.unsupported('An index with USING');
  // The direction of a key changes no result and no constraint.
  const keys = cursor.parenthesized(parseOrderItem).map((item) => item.expression);
  if (cursor.at('where')) throw cursor.unsupported('A partial index');
  if (cursor.at('with') || cursor.at('include'))
    throw cursor.unsupported(`An index with ${cursor.token.key.toUpperCase()}`);
  return { kind: 'createIndex', name, onExisting, unique, table, keys, span: cursor.spanFrom(start) };
}

export function parseDrop(cursor: Cursor): Drop {
  const { start } = cursor.advance();
  if (unsupportedObjects.has(cursor.token.key)) throw cursor.unsupported(`DROP ${cursor.token.key.toUpperCase()}`);
  const isMaterialized = cursor.accept('materialized', 'view');
  const isMacro = cursor.acceptOneOf('macro', 'function') !== undefined;
  if (isMacro) cursor.accept('table');
  const object = isMacro
    ? 'macro'
    : isMaterialized
      ? 'materializedView'
      : cursor.expectOneOf('table', 'view', 'schema', 'index');
  const ifExists = cursor.accept('if', 'exists');
  const names = cursor.list(parseQualifiedName);
  const cascade = cursor.acceptOneOf('cascade', 'restrict') === 'cascade';
  return { kind: 'drop', object, names, ifExists, cascade, span: cursor.spanFrom(start) };
}

export function parseAttach(cursor: Cursor): Attach {
  const { start } = cursor.advance();
  const onExisting = parseOnExisting(cursor, cursor.accept('or', 'replace'));
  cursor.accept('database');
  if (cursor.token.kind !== 'string') throw cursor.expected("':memory:'");
  if (cursor.token.value !== ':memory:') throw cursor.unsupported("ATTACH of anything but ':memory:'");
  cursor.advance();
  cursor.expect('as');
  const name = parseName(cursor, "a catalog's name");
  if (cursor.at('(')) throw cursor.unsupported('ATTACH with options');
  return { kind: 'attach', name, onExisting, span: cursor.spanFrom(start) };
}

export function parseDetach(cursor: Cursor): Detach {
  const { start } = cursor.advance();
  if (cursor.peek().kind !== 'end' && cursor.peek().key !== ';') cursor.accept('database');
  const ifExists = cursor.accept('if', 'exists');
  return { kind: 'detach', name: parseName(cursor, "a catalog's name"), ifExists, span: cursor.spanFrom(start) };
}
