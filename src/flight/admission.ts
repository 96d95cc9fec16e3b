// Which SQL a client may run. All clients share one database, with each other and with the program that serves it.
import { asMorselError, withExcerpt } from '../api/failure.ts';
import { TEMPORARY_CATALOG } from '../catalog/catalog.ts';
import { sameName } from '../catalog/names.ts';
import { MorselError } from '../errors.ts';
import type { ParameterId } from '../plan/bind/bound.ts';
import type { StatementBody } from '../sql/ast.ts';
import { tokenize } from '../sql/lexer.ts';
import { parse } from '../sql/parse.ts';

/** A text that may run. */
export interface Admitted {
  readonly text: string;
  /** Whether it is one statement that changes nothing. */
  readonly onlyReads: boolean;
  /** Positions in their order, and names in that of their first use. */
  readonly parameters: readonly ParameterId[];
}

function onlyReads(statement: StatementBody): boolean {
  if (statement.kind === 'explain') return onlyReads(statement.statement);
  return statement.kind === 'query' || statement.kind === 'show' || statement.kind === 'describe';
}

/** A temporary table would hide every other client's table of that name. */
export const isTemporary = (qualifier: readonly string[]): boolean =>
  qualifier.length > 0 && sameName(qualifier[0], TEMPORARY_CATALOG);

/** A kind of statement that is not named here is refused. */
function isAllowed(statement: StatementBody): boolean {
  switch (statement.kind) {
    case 'explain':
      return isAllowed(statement.statement);
    case 'createTable':
    case 'createView':
    case 'createExternalTable':
    case 'createSchema':
      // A materialized view reads its files again later, with the database's own access.
      if (('temporary' in statement && statement.temporary) || ('materialized' in statement && statement.materialized))
        return false;
      return !isTemporary(statement.name.parts.slice(0, -1));
    case 'drop':
      return statement.object !== 'macro';
    case 'insert':
    case 'update':
    case 'delete':
    case 'copy':
    case 'alterTable':
    case 'createIndex':
    case 'refresh':
      return true;
    default:
      return onlyReads(statement);
  }
}

export const READ_ONLY = 'The server is read-only.';
export const SHARED = 'A client cannot do this, because it would hold for all other clients too.';

function parametersOf(text: string): ParameterId[] {
  const tokens = /[$?]/.test(text) ? tokenize(text).filter(({ kind }) => kind === 'parameter') : [];
  const ids = [...new Set(tokens.map(({ index, value }) => index || value))];
  return ids.every((id) => typeof id === 'number') ? ids.sort((a, b) => a - b) : ids;
}

/** Looks at every statement before any runs. */
export function admit(text: string, isReadOnly: boolean): Admitted {
  try {
    const statements = parse(text);
    for (const statement of statements) {
      const { span } = statement;
      if (isReadOnly && !onlyReads(statement)) throw new MorselError('PERMISSION', READ_ONLY, { span });
      if (!isAllowed(statement)) throw new MorselError('PERMISSION', SHARED, { span });
    }
    return { text, onlyReads: statements.length <= 1 && statements.every(onlyReads), parameters: parametersOf(text) };
  } catch (error) {
    throw withExcerpt(asMorselError(error), text, text);
  }
}
