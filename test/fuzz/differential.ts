import type { TextRow } from '../../bench/answers.ts';
import { type EngineName, Engines, type Outcome } from './engines.ts';
import { Queries, type Query, withOtherLiterals } from './queries.ts';
import { Random } from './random.ts';
import { randomSchema } from './schema.ts';
import { shrink } from './shrink.ts';

/**
 * How the interpreter's outcome stands to another engine's. SQL fixes no order of evaluation, so one side alone may
 * rightly reach a row that overflows: that, and a query that DuckDB cannot run, leave nothing to compare.
 */
export type Verdict = 'same' | 'both fail' | 'only we fail' | 'only they fail' | 'fault of DuckDB' | 'fault';

export interface Comparison {
  readonly verdict: Verdict;
  readonly detail?: string;
}

export interface Finding extends Comparison, Query {
  readonly seed: number;
  readonly against: EngineName;
  /** A smaller query with the same verdict, for a fault. */
  readonly shrunk?: string;
}

export interface Tally {
  queries: number;
  withRows: number;
  /** Queries that ran once more, with other literals. */
  repeats: number;
  readonly verdicts: Partial<Record<EngineName, Partial<Record<Verdict, number>>>>;
  /** Every comparison in which the two sides did not do the same. */
  readonly findings: Finding[];
}

export const emptyTally = (): Tally => ({ queries: 0, withRows: 0, repeats: 0, verdicts: {}, findings: [] });

/** The queries' results are exact, so the text of every value must be the same. */
function difference(ours: readonly TextRow[], theirs: readonly TextRow[], ordered: boolean): string | undefined {
  if (ours.length !== theirs.length) return `${ours.length} rows against ${theirs.length}`;
  const [left, right] = [ours, theirs].map((rows) => {
    const lines = rows.map((row) => JSON.stringify(row));
    return ordered ? lines : lines.sort();
  });
  const index = left.findIndex((line, at) => line !== right[at]);
  return index < 0 ? undefined : `row ${index + 1} is ${left[index]} against ${right[index]}`;
}

async function compare(engines: Engines, against: EngineName, query: Query, ours: Outcome): Promise<Comparison> {
  const theirs = await engines.run(against, query.sql);
  if ('error' in ours) {
    if (ours.ofData && 'error' in theirs) return { verdict: 'both fail' };
    return { verdict: ours.ofData ? 'only we fail' : 'fault', detail: ours.error };
  }
  if ('error' in theirs)
    return { verdict: theirs.ofData || against === 'DuckDB' ? 'only they fail' : 'fault', detail: theirs.error };
  const detail = difference(ours.rows, theirs.rows, query.ordered);
  if (!detail) return { verdict: 'same' };
  if (against !== 'DuckDB') return { verdict: 'fault', detail };
  const plain = await engines.run('DuckDB unoptimized', query.sql);
  const sidesWithUs = 'rows' in plain && !difference(ours.rows, plain.rows, query.ordered);
  return { verdict: sidesWithUs ? 'fault of DuckDB' : 'fault', detail };
}

/** The smallest query found that gets the same verdict, for the same cause if that is an error. */
export function shrinkFinding(engines: Engines, finding: Finding): Promise<string> {
  const causeOf = ({ verdict, detail = '' }: Comparison) =>
    verdict + (/^(row )?\d/.test(detail) ? '' : detail.split(' ', 6).join(' ').replace(/\d+/g, ''));
  return shrink(finding.sql, async (sql) => {
    const ours = await engines.run('interpreted', sql);
    if ('error' in ours && !ours.ofData) {
      if (causeOf({ verdict: 'fault', detail: ours.error }) !== causeOf(finding)) return false;
      return 'rows' in (await engines.run('DuckDB', sql));
    }
    const query = { sql, ordered: finding.ordered && /\bwhole ORDER BY\b/.test(sql) };
    return causeOf(await compare(engines, finding.against, query, ours)) === causeOf(finding);
  });
}

/** Compiling costs far more than running, so these take turns at some of the queries. */
const TURNS: readonly EngineName[] = ['baseline', 'merge joins', 'baseline', 'merge joins', 'optimized'];
const ROUND = 16;

/** Makes the schema of a seed, and compares the interpreter with the other engines on random queries. */
export async function fuzzSchema(seed: number, queryCount: number, tally: Tally): Promise<void> {
  const random = new Random(seed);
  const schema = randomSchema(random);
  const queries = new Queries(random, schema);
  const engines = new Engines(schema.statements);
  const check = async (query: Query, variants: readonly EngineName[]) => {
    const ours = await engines.run('interpreted', query.sql);
    for (const against of ['DuckDB' as const, ...('rows' in ours ? variants : [])]) {
      const { verdict, detail } = await compare(engines, against, query, ours);
      tally.verdicts[against] ??= {};
      tally.verdicts[against][verdict] = (tally.verdicts[against][verdict] ?? 0) + 1;
      if (!detail) continue;
      const finding = { seed, against, verdict, detail, ...query };
      tally.findings.push(
        verdict === 'fault' ? { ...finding, shrunk: await shrinkFinding(engines, finding) } : finding,
      );
    }
    return ours;
  };
  for (let index = 0; index < queryCount; index++) {
    const query = queries.next();
    const ours = await check(query, ['unoptimized', 'spilling', ...TURNS.slice(index % ROUND).slice(0, 1)]);
    tally.queries++;
    if ('rows' in ours && ours.rows.length > 0) tally.withRows++;
    if (index % 8 !== 0) continue;
    await check(withOtherLiterals(random, query), []);
    tally.repeats++;
  }
  await engines.close();
}
