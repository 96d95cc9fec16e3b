import type { Statement, TypeName } from './ast.ts';
import { Cursor } from './grammar/cursor.ts';
import { parseStatement } from './grammar/statement.ts';
import { parseType } from './grammar/type.ts';

/** Reads the statements of a text. Fails with SYNTAX, UNSUPPORTED or LIMIT, and takes time linear in its length. */
export function parse(text: string): Statement[] {
  const cursor = new Cursor(text);
  const statements: Statement[] = [];
  while (cursor.token.kind !== 'end') {
    if (cursor.accept(';')) continue;
    statements.push({ ...parseStatement(cursor), bakedLiterals: cursor.bakedLiterals });
    if (!cursor.atStatementEnd()) throw cursor.expected('the end of the statement');
  }
  return statements;
}

/** Reads a text that is one type, such as `DECIMAL(9, 2)[]`. */
export function parseTypeName(text: string): TypeName {
  const cursor = new Cursor(text);
  const type = parseType(cursor);
  if (cursor.token.kind !== 'end') throw cursor.expected('the end of the type');
  return type;
}
