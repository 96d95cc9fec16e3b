import type { AlterAction, AlterTable, Expression, KeyConstraint } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { parseColumn, tableConstraints } from './definition.ts';
import { parseExpression } from './expression.ts';
import { parseIdentifier, parseName, parseQualifiedName } from './names.ts';
import { parseCondition } from './select.ts';
import { parseType } from './type.ts';

export function parseAlter(cursor: Cursor): AlterTable {
  const { start } = cursor.advance();
  if (!cursor.accept('table')) throw cursor.unsupported(`ALTER ${cursor.token.key.toUpperCase()}`);
  const ifExists = cursor.accept('if', 'exists');
  const name = parseQualifiedName(cursor, "a table's name");
  const action = parseAction(cursor);
  if (cursor.at(',')) throw cursor.unsupported('ALTER TABLE with several actions');
  return { kind: 'alterTable', name, ifExists, action, span: cursor.spanFrom(start) };
}

function parseAction(cursor: Cursor): AlterAction {
  if (cursor.accept('rename', 'to')) return { kind: 'rename', to: parseName(cursor) };
  const verb = cursor.expectOneOf('add', 'drop', 'rename', 'alter');
  if (tableConstraints.has(cursor.token.key)) throw cursor.unsupported('ALTER TABLE of a constraint');
  cursor.accept('column');
  if (verb === 'add') {
    const optional = cursor.accept('if', 'not');
    if (optional) cursor.expect('exists');
    const keys: KeyConstraint[] = [];
    const checks: Expression[] = [];
    const definition = parseColumn(cursor, keys, checks);
    const [constraint] = [...keys, ...checks];
    if (constraint) throw cursor.unsupported('ADD COLUMN with a key or a CHECK', constraint.span);
    return { kind: 'addColumn', definition, optional };
  }
  const optional = verb === 'drop' && cursor.accept('if', 'exists');
  const column = parseIdentifier(cursor);
  if (verb === 'drop') return { kind: 'dropColumn', column, optional };
  if (verb === 'rename') {
    cursor.expect('to');
    return { kind: 'renameColumn', column, to: parseName(cursor) };
  }
  if (cursor.accept('set', 'data') || cursor.at('type')) {
    cursor.expect('type');
    return { kind: 'setType', column, type: parseType(cursor), using: parseCondition(cursor, 'using') };
  }
  const sets = cursor.expectOneOf('set', 'drop') === 'set';
  if (cursor.accept('default'))
    return { kind: 'setDefault', column, value: sets ? parseExpression(cursor) : undefined };
  cursor.expect('not', 'null');
  return { kind: 'setNotNull', column, notNull: sets };
}
