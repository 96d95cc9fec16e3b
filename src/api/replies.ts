import type { Datum } from '../bytecode/program.ts';
import { constant, type Expression } from '../plan/expression.ts';
import { BIGINT, BOOLEAN, type Field, VARCHAR } from '../types/sql-type.ts';
import type { Engine } from './engine.ts';
import { Planning } from './plan-context.ts';
import { type PreparedQuery, prepareQuery } from './prepare.ts';

/**
 * The result of a statement that is not a query. It is a program like any other, so that each way of consuming a query
 * serves it too.
 */
export interface Reply {
  readonly prepared: PreparedQuery;
  readonly parameters: readonly Datum[];
  /** Memory that is enough to give it. */
  readonly mostBytes: number;
}

const BYTES_FOR_REPLY = 2 ** 20;
/** A character may take three bytes, in the arguments and in a buffer that doubles. */
const BYTES_FOR_CHARACTER = 32;

const COUNT_FIELDS = [{ name: 'Count', type: BIGINT }];

export const REPLY_FIELDS = {
  write: COUNT_FIELDS,
  copy: COUNT_FIELDS,
  change: [{ name: 'Success', type: BOOLEAN }],
  explain: [
    { name: 'explain_key', type: VARCHAR },
    { name: 'explain_value', type: VARCHAR },
  ],
} satisfies Record<string, Field[]>;

function prepareRows(engine: Engine, fields: readonly Field[], rows: Expression[][], asText: boolean): PreparedQuery {
  const planning = new Planning(engine.settings.values, engine.budget);
  const columns = fields.map(({ name, type }) => planning.newColumn(name, type));
  const branch = { plan: { kind: 'values', columns, rows } as const, sources: columns };
  return prepareQuery({ kind: 'query', branch, names: fields.map(({ name }) => name) }, planning, asText);
}

/** These depend on no database, so all share them. */
const shared = new Map<string, PreparedQuery>();

function sharedRows(engine: Engine, kind: 'write' | 'change', rows: Expression[][], asText: boolean): PreparedQuery {
  const key = asText ? `${kind} as text` : kind;
  const prepared = shared.get(key) ?? prepareRows(engine, REPLY_FIELDS[kind], rows, asText);
  shared.set(key, prepared);
  return prepared;
}

const COUNT_ROWS: Expression[][] = [[{ kind: 'parameter', index: 0, example: 0n, type: BIGINT, args: [] }]];

export function countReply(engine: Engine, count: number, asText: boolean): Reply {
  return {
    prepared: sharedRows(engine, 'write', COUNT_ROWS, asText),
    parameters: [BigInt(count)],
    mostBytes: BYTES_FOR_REPLY,
  };
}

export function changeReply(engine: Engine, asText: boolean): Reply {
  return { prepared: sharedRows(engine, 'change', [], asText), parameters: [], mostBytes: BYTES_FOR_REPLY };
}

export function explainReply(engine: Engine, sections: readonly (readonly [string, string])[]): Reply {
  const rows = sections.map((section) => section.map((text) => constant(VARCHAR, text)));
  const mostBytes = sections.reduce((sum, [, text]) => sum + text.length * BYTES_FOR_CHARACTER, BYTES_FOR_REPLY);
  return { prepared: prepareRows(engine, REPLY_FIELDS.explain, rows, false), parameters: [], mostBytes };
}
