import { aggregates } from '../../../src/functions/aggregates/index.ts';
import { scalarFamilies } from '../../../src/functions/registry.ts';
import { open } from '../../../src/index.ts';
import { type BenchOptions, intoTable, type Query, rowCount, type Suite, selected } from '../../suite.ts';
import { COMPARED_AS, SHORTHAND_AGGREGATES, SYNTAX, WINDOWS } from './arguments.ts';
import { callsOf } from './calls.ts';
import { sampleTable } from './samples.ts';

/** Fewer than DuckDB gives to one thread, so that its aggregates see them in order, as ours always do. */
const CHECKED_ROWS = 50_000;

interface Family {
  readonly title: string;
  readonly calls: readonly string[];
  /** Aggregates run over a thousand groups. */
  readonly groupedBy?: string;
}

const families = (): Family[] => [
  ...Object.entries(scalarFamilies).map(([title, entries]) => ({
    title: title.replace(/^./, (first) => first.toLowerCase()),
    calls: callsOf(entries),
  })),
  { title: 'comparisons and casts', calls: SYNTAX },
  { title: 'aggregates', calls: [...callsOf(aggregates), ...SHORTHAND_AGGREGATES], groupedBy: 'integer2' },
  { title: 'windows', calls: WINDOWS },
];

/** The cheapest use of the results that still needs every one: `count` would let an engine skip the call. */
function consumerOf(type: string): string | undefined {
  if (type.endsWith('[]')) return 'max(len(result))';
  if (type.startsWith('MAP')) return 'max(cardinality(result))';
  return type.startsWith('STRUCT') ? undefined : 'max(result)';
}

function rowsOf(call: string, { groupedBy }: Family, where = ''): string {
  const grouping = groupedBy ? `GROUP BY ${groupedBy}` : '';
  return `SELECT ${groupedBy ?? 'id'}, ${call} AS result FROM samples ${where} ${grouping}`;
}

function queryOf(call: string, type: string, family: Family): Query {
  const consumer = consumerOf(type);
  const checked = COMPARED_AS.find(([calls]) => calls.test(call))?.[1](call) ?? call;
  return {
    ...(consumer
      ? { name: call, sql: `SELECT ${consumer} FROM (${rowsOf(call, family)})` }
      : intoTable(call, rowsOf(call, family))),
    checksumOf: rowsOf(checked, family, `WHERE id < ${CHECKED_ROWS}`),
  };
}

async function queriesOf(family: Family): Promise<Query[]> {
  const db = open();
  for (const sql of sampleTable(1, [...family.calls, 'integer2'])) await db.query(sql);
  const queries: Query[] = [];
  for (const call of family.calls) {
    // A call that we cannot bind goes on to fail where it is measured.
    const columns = await db
      .query(rowsOf(call, family))
      .columns()
      .catch(() => []);
    queries.push(queryOf(call, columns[1]?.type ?? '', family));
  }
  await db.close();
  return queries;
}

export const functions: Suite = async function* (options: BenchOptions) {
  const { rows = 2_000_000 } = options;
  for (const family of families()) {
    yield* selected(options, `Functions, ${rowCount(rows)}, ${family.title}`, await queriesOf(family), () => ({
      setup: sampleTable(rows, [...family.calls, family.groupedBy ?? '']),
    }));
  }
};
