import type { Describe, Explain, Pragma, SetStatement, Show, StatementBody } from '../ast.ts';
import { words } from '../keywords.ts';
import { parseAlter } from './alter.ts';
import { parseCopy, parseDelete, parseInsert, parseTruncate, parseUpdate } from './change.ts';
import type { Cursor } from './cursor.ts';
import { parseAttach, parseCreate, parseDetach, parseDrop } from './definition.ts';
import { parseLabel, parseQualifiedName } from './names.ts';
import { asQuery, selectAllFrom } from './nodes.ts';
import { parseOption, parseOptionValue } from './option.ts';
import { parseQuery, parseWith } from './query.ts';

const unsupportedStatements = words(`
  abort analyse analyze begin call checkpoint close cluster comment commit deallocate declare discard do end
  execute export fetch force grant import install listen load lock merge notify prepare reindex release revoke
  rollback savepoint start vacuum
`);

export function parseStatement(cursor: Cursor): StatementBody {
  const withClause = parseWith(cursor);
  const { key, start } = cursor.token;
  if (key === 'insert') return parseInsert(cursor, withClause);
  if (key === 'update') return parseUpdate(cursor, withClause);
  if (key === 'delete') return parseDelete(cursor, withClause);
  if (unsupportedStatements.has(key)) throw cursor.unsupported(key.toUpperCase());
  if (withClause) return parseQuery(cursor, withClause);
  switch (key) {
    case 'create':
      return parseCreate(cursor);
    case 'alter':
      return parseAlter(cursor);
    case 'drop':
      return parseDrop(cursor);
    case 'attach':
      return parseAttach(cursor);
    case 'detach':
      return parseDetach(cursor);
    case 'use':
      cursor.advance();
      return { kind: 'use', name: parseQualifiedName(cursor), span: cursor.spanFrom(start) };
    case 'refresh':
      cursor.advance();
      cursor.accept('materialized', 'view');
      return { kind: 'refresh', name: parseQualifiedName(cursor, "a view's name"), span: cursor.spanFrom(start) };
    case 'truncate':
      return parseTruncate(cursor);
    case 'copy':
      return parseCopy(cursor);
    case 'set':
    case 'reset':
      return parseSet(cursor);
    case 'pragma':
      return parsePragma(cursor);
    case 'show':
    case 'describe':
    case 'desc':
      return parseShow(cursor);
    case 'explain':
      return parseExplain(cursor);
  }
  if (key === '(' || key === 'values' || cursor.atQuery()) return parseQuery(cursor);
  throw cursor.expected('a statement such as SELECT, CREATE or INSERT');
}

function parseSet(cursor: Cursor): SetStatement {
  const { key, start } = cursor.advance();
  if (cursor.peek().kind === 'word' && cursor.peek().key !== 'to') {
    if (cursor.at('variable') || cursor.at('local') || cursor.at('transaction')) {
      throw cursor.unsupported(`${key} ${cursor.token.key}`.toUpperCase());
    }
    // A database has one set of settings, which is both the global one and the session's.
    cursor.acceptOneOf('session', 'global');
  }
  if (cursor.at('all')) throw cursor.unsupported(`${key.toUpperCase()} ALL`);
  const isTimeZone = cursor.accept('time', 'zone');
  const name = isTimeZone ? 'timezone' : parseLabel(cursor, "a setting's name").toLowerCase();
  if (key === 'reset') return { kind: 'set', name, value: undefined, span: cursor.spanFrom(start) };
  if (!isTimeZone && !(name === 'schema' && cursor.token.kind === 'string')) cursor.expectOneOf('=', 'to');
  const isDefault = cursor.accept('default') || (isTimeZone && cursor.accept('local'));
  return { kind: 'set', name, value: isDefault ? undefined : parseOptionValue(cursor), span: cursor.spanFrom(start) };
}

function parsePragma(cursor: Cursor): Pragma | SetStatement {
  const { start } = cursor.advance();
  const name = parseLabel(cursor, "a pragma's name").toLowerCase();
  if (cursor.accept('=')) return { kind: 'set', name, value: parseOptionValue(cursor), span: cursor.spanFrom(start) };
  const values = cursor.accept('(') ? cursor.listUntil(')', parseOptionValue) : [];
  return { kind: 'pragma', name, arguments: values, span: cursor.spanFrom(start) };
}

function parseShow(cursor: Cursor): Show | Describe {
  const { key, start } = cursor.advance();
  const subject = parseShowSubject(cursor, key === 'show');
  if (subject !== undefined) {
    const from = subject === 'tables' && cursor.accept('from') ? parseQualifiedName(cursor) : undefined;
    return { kind: 'show', subject, from, span: cursor.spanFrom(start) };
  }
  return { kind: 'describe', target: parseDescribed(cursor), span: cursor.spanFrom(start) };
}

function parseShowSubject(cursor: Cursor, isShow: boolean): Show['subject'] | undefined {
  if (cursor.atStatementEnd() || cursor.accept('all', 'tables') || cursor.accept('all')) return 'allTables';
  return isShow && cursor.peek().key !== '.' ? cursor.acceptOneOf('tables', 'databases', 'schemas') : undefined;
}

export function parseDescribed(cursor: Cursor): Describe['target'] {
  if (cursor.atQuery()) return parseQuery(cursor);
  if (cursor.token.kind !== 'string') return parseQualifiedName(cursor, 'a table or a query');
  const span = cursor.tokenSpan();
  return asQuery(selectAllFrom({ kind: 'file', path: cursor.advance().value, alias: undefined, span }, span));
}

function parseExplain(cursor: Cursor): Explain {
  const { start } = cursor.advance();
  let analyze = cursor.acceptOneOf('analyze', 'analyse') !== undefined;
  cursor.refuse('verbose');
  const written = cursor.at('(') && !cursor.atQueryParenthesis() ? cursor.parenthesized(parseOption) : [];
  const options = written.filter(({ name }) => name !== 'analyze' && name !== 'analyse');
  for (const { name, value } of written) {
    if (name !== 'analyze' && name !== 'analyse') continue;
    if (value.kind !== 'constant' || value.value === null) throw cursor.error('Expected TRUE or FALSE.', value.span);
    analyze = value.value;
  }
  if (cursor.at('explain')) throw cursor.expected('a statement to explain');
  return { kind: 'explain', analyze, options, statement: parseStatement(cursor), span: cursor.spanFrom(start) };
}
