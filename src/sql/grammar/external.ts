/** CREATE EXTERNAL TABLE, as DataFusion and Hive spell it. */
import type { CreateExternalTable, Expression, ExternalColumn, OnExisting, Option } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { parseIdentifier, parseLabel, parseLabelOrString, parseQualifiedName } from './names.ts';
import { parseOptionValue } from './option.ts';
import { parseValue } from './primary.ts';
import { parseType } from './type.ts';

type Clauses = { -readonly [Key in 'format' | 'location' | 'partitions' | 'options']?: CreateExternalTable[Key] };

function parseColumn(cursor: Cursor, needsType: boolean): ExternalColumn {
  const { name, span } = parseIdentifier(cursor);
  const type = needsType || !(cursor.at(',') || cursor.at(')')) ? parseType(cursor) : undefined;
  cursor.refuse('not', 'null');
  return { name, type, span };
}

function parseOption(cursor: Cursor): Option {
  const { start } = cursor;
  const name = parseLabelOrString(cursor, "an option's name")
    .toLowerCase()
    .replace(/^format\./, '');
  cursor.acceptOneOf('=', '=>');
  return {
    name: name === 'has_header' ? 'header' : name,
    value: parseOptionValue(cursor),
    span: cursor.spanFrom(start),
  };
}

function parseLocation(cursor: Cursor): Expression {
  if (cursor.token.kind !== 'string' && !cursor.at('[')) throw cursor.expected('a path in quotes, or a list of them');
  return parseValue(cursor);
}

export function parseExternalTable(
  cursor: Cursor,
  start: number,
  onExisting: OnExisting,
  temporary: boolean,
): CreateExternalTable {
  const name = parseQualifiedName(cursor, "a table's name");
  const columns = cursor.at('(') ? cursor.parenthesized(() => parseColumn(cursor, true)) : [];
  const clauses: Clauses = {};
  for (;;) {
    if (!clauses.format && cursor.accept('stored', 'as')) clauses.format = parseLabel(cursor, 'a format').toLowerCase();
    else if (!clauses.location && cursor.accept('location')) clauses.location = parseLocation(cursor);
    else if (!clauses.options && cursor.accept('options')) clauses.options = cursor.parenthesized(parseOption);
    else if (!clauses.partitions && cursor.accept('partitioned', 'by')) {
      clauses.partitions = cursor.parenthesized(() => parseColumn(cursor, false));
    } else break;
  }
  const { format, location, partitions = [], options = [] } = clauses;
  if (!location) throw cursor.expected('LOCATION and a path');
  const table = { name, onExisting, temporary, columns, format, location, partitions, options };
  return { kind: 'createExternalTable', ...table, span: cursor.spanFrom(start) };
}
