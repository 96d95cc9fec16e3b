import type { TypeName } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { timeUnits } from './interval.ts';
import { isFunctionName, parseLabelOrString } from './names.ts';

/** Whether a type and then a string come next, as in `DATE '2024-01-01'`. */
export function atTypedLiteral(cursor: Cursor): boolean {
  const next = cursor.peek();
  if (next.kind === 'string') return true;
  const { key } = cursor.token;
  if (key === 'double') return next.key === 'precision' && cursor.peek(2).kind === 'string';
  if (key !== 'timestamp' && key !== 'time') return false;
  if (next.key === '(') return cursor.peek(2).kind === 'integer' && cursor.peek(3).key === ')';
  return (next.key === 'with' || next.key === 'without') && cursor.peek(2).key === 'time';
}

export function parseType(cursor: Cursor): TypeName {
  const { start } = cursor;
  cursor.descend();
  let type = parseElementType(cursor);
  let levels = 1;
  for (; cursor.at('[') || cursor.at('array'); levels++) {
    cursor.descend();
    cursor.accept('array');
    const size = cursor.accept('[') ? cursor.listUntil(']', parseSize) : [];
    if (size.length > 1) throw cursor.error("Expected one number as an array's size.", cursor.spanFrom(start));
    const children = [{ name: undefined, type }];
    type = { name: size.length > 0 ? 'array' : 'list', arguments: size, children, span: cursor.spanFrom(start) };
  }
  for (; levels > 0; levels--) cursor.ascend();
  return type;
}

function parseElementType(cursor: Cursor): TypeName {
  const { token, start } = cursor;
  if (cursor.at('union', '(') || cursor.at('enum', '('))
    throw cursor.unsupported(`The type ${token.key.toUpperCase()}`);
  if (!isFunctionName(token)) throw cursor.expected('a type');
  cursor.advance();
  if (token.key === 'struct' || token.key === 'row') {
    const children = cursor.parenthesized(parseFieldType);
    return { name: 'struct', arguments: [], children, span: cursor.spanFrom(start) };
  }
  if (token.key === 'map') {
    const children = cursor.parenthesized(() => ({ name: undefined, type: parseType(cursor) }));
    const span = cursor.spanFrom(start);
    if (children.length !== 2) throw cursor.error('Expected a key type and a value type in MAP.', span);
    return { name: 'map', arguments: [], children, span };
  }
  let written: string | undefined = token.value;
  let name = written.toLowerCase();
  if (name === 'double' && cursor.accept('precision')) written = undefined;
  if (name === 'national') name = cursor.expectOneOf('character', 'char');
  if ((name === 'character' || name === 'char' || name === 'nchar') && cursor.accept('varying')) {
    [name, written] = ['varchar', undefined];
  }
  const values = cursor.at('(') ? cursor.parenthesized(parseSize) : [];
  if ((name === 'timestamp' || name === 'time') && cursor.peek().key === 'time') {
    const zone = cursor.acceptOneOf('with', 'without');
    if (zone !== undefined) cursor.expect('time', 'zone');
    if (zone === 'with') [name, written] = [`${name}tz`, undefined];
  }
  if (name === 'interval' && timeUnits.has(cursor.token.key)) throw cursor.unsupported('A unit on the type INTERVAL');
  return { name, written, arguments: values, children: [], span: cursor.spanFrom(start) };
}

function parseFieldType(cursor: Cursor): TypeName['children'][number] {
  return { name: parseLabelOrString(cursor, "a field's name"), type: parseType(cursor) };
}

function parseSize(cursor: Cursor): number {
  if (cursor.token.kind !== 'integer') throw cursor.expected('a whole number');
  return Number(cursor.advance().value);
}
