import { milliseconds, times } from '../print.ts';
import {
  type Figure,
  growth,
  isFault,
  meanOf,
  type QueryRatio,
  type QueryResult,
  ranked,
  ratio,
  ratioToFastest,
  type SavedResult,
} from '../results.ts';
import { type Standing, standingsOf } from './standings.ts';
import { GROWTH_TARGET, OTHER_CONTENDERS, SPILLING, TENFOLD, TIER_TARGET, TIERS } from './targets.ts';

const NOT_MEASURED = 'Not measured.';

const code = (text: string) => `\`${text}\``;
const listed = (ratios: readonly QueryRatio[]) => ratios.map((each) => `${code(each.query)} ${times(each.ratio)}`);
const verdict = (isMet: boolean | undefined) => (isMet === undefined ? '' : isMet ? 'met' : '**missed**');

function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length === 0 ? NOT_MEASURED : [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

/** Our total and another contender's, over the queries that have a ratio. */
function totals(queries: readonly QueryResult[], other: number, figure: Figure): string[] {
  const counted = queries.filter((query) => ratio(query, other, figure) !== undefined);
  return [0, other].map((contender) => {
    const sum = counted.reduce((total, { outcomes }) => total + (outcomes[contender].measurement?.[figure] ?? 0), 0);
    return figure.endsWith('Bytes') ? `${(sum / 1e6).toFixed(0)} MB` : `${milliseconds(sum)} ms`;
  });
}

const countOf = (ratios: readonly QueryRatio[], { length }: readonly QueryResult[]) =>
  ratios.length === length ? String(length) : `${ratios.length} of ${length}`;

/** The queries that have no ratio against a contender, and why. */
const uncounted = (queries: readonly QueryResult[], other: number, label: string): string[] =>
  queries.flatMap((query) => {
    const { error, differs } = query.outcomes[other];
    const reason = query.outcomes[0].error ? '**fails**' : error ? `${label} cannot run it` : undefined;
    const mismatch = differs && (isFault(query) ? '**gives another answer**' : `${label} gives another answer`);
    return reason || mismatch ? [`${code(query.name)} (${reason ?? mismatch})`] : [];
  });

function summaryRow({ target, queries, ratios, mean, isMet }: Standing): string[] {
  const goal = target.mean ? `${target.mean}x${target.floor ? `, none under ${target.floor}x` : ''}` : '';
  if (queries.length === 0) return [target.title, '', '', '', 'not measured', '', goal, ''];
  const worst = ratios.length > 1 ? times(ratios[0].ratio) : '';
  return [
    target.title,
    countOf(ratios, queries),
    ...totals(queries, 1, target.figure),
    `**${times(mean) || 'none'}**`,
    worst,
    goal,
    verdict(isMet),
  ];
}

const summary = (results: readonly SavedResult[]) =>
  table(
    ['Work', 'Queries', 'morselvm', 'DuckDB', 'Ratio', 'Worst', 'Target', ''],
    standingsOf(results)
      .filter(({ target, queries }) => queries.length > 0 || target.mean)
      .map(summaryRow),
  );

function losses(results: readonly SavedResult[]): string {
  const rows = standingsOf(results).flatMap(({ target, queries, ratios }) => {
    const lost = listed(ratios.filter((each) => each.ratio < Math.max(1, target.floor ?? 0)));
    const without = uncounted(queries, 1, 'DuckDB');
    return lost.length + without.length > 0 ? [[target.title, lost.join(', '), without.join(', ')]] : [];
  });
  return rows.length === 0 && results.length > 0
    ? 'None.'
    : table(['Work', 'Slower than DuckDB, or under the floor', 'Not counted'], rows);
}

const others = (results: readonly SavedResult[]) =>
  table(
    ['Work', 'Against', 'Queries', 'morselvm', 'The other', 'Ratio', 'Slower on', 'Not counted'],
    results
      .filter(({ name }) => OTHER_CONTENDERS.test(name))
      .flatMap(({ name, contenders, queries }) =>
        contenders.slice(1).map((label, index) => {
          const ratios = ranked(queries, (query) => ratio(query, index + 1, 'hotMs'));
          return [
            ...[index === 0 ? name : '', label, countOf(ratios, queries), ...totals(queries, index + 1, 'hotMs')],
            `**${times(meanOf(ratios)) || 'none'}**`,
            listed(ratios.filter((each) => each.ratio < 1)).join(', '),
            uncounted(queries, index + 1, label).join(', '),
          ];
        }),
      ),
  );

/** The contenders are ours within the limit, and then ours with none. */
function spillingRow(query: QueryResult): string[] {
  const [limited, free] = query.outcomes.map(({ measurement }) => measurement);
  if (!limited || !free || isFault(query)) return [query.name, '', '', '', '', verdict(false)];
  const slowdown = limited.hotMs / free.hotMs;
  return [
    ...[query.name, ...[limited, free].map(({ hotMs }) => `${milliseconds(hotMs)} ms`), times(slowdown)],
    `${(limited.peakBytes / 1e6).toFixed(0)} MB`,
    verdict(slowdown <= SPILLING.mostSlowdown && limited.peakBytes < SPILLING.mostPeakBytes),
  ];
}

const spilling = (results: readonly SavedResult[]) =>
  table(
    ['Operator', 'Within the limit', 'With no limit', 'Slowdown', 'Peak memory', 'Targets'],
    results.find(({ name }) => name === SPILLING.name)?.queries.map(spillingRow) ?? [],
  );

function tierRow({ name, queries }: SavedResult): string[] {
  const [first, hot] = (['firstMs', 'hotMs'] as const).map((figure) =>
    ranked(queries, (query) => ratioToFastest(query, figure)).map((each) => ({ ...each, ratio: 1 / each.ratio })),
  );
  const isMet = !queries.some(isFault) && [first, hot].every((costs) => (meanOf(costs) ?? Infinity) <= TIER_TARGET);
  const cells = [first, hot].flatMap((costs) => [times(meanOf(costs)), listed(costs.slice(0, 1)).join()]);
  return [name.replace('Tiers, ', ''), ...cells, verdict(isMet)];
}

const tiers = (results: readonly SavedResult[]) =>
  table(
    ['Table', 'First run', 'Worst', 'Hot', 'Worst', `At most ${TIER_TARGET}x`],
    results
      .filter(({ name }) => TIERS.test(name))
      .toSorted((a, b) => a.name.length - b.name.length)
      .map(tierRow),
  );

const growthTable = (results: readonly SavedResult[]) =>
  table(
    ['From', 'To', 'morselvm', 'DuckDB', `Ours that grow more than ${GROWTH_TARGET}x`],
    TENFOLD.flatMap((names) => {
      const [small, large] = names.map((name) => results.find((result) => result.name === name));
      if (!small || !large) return [];
      const [ours, theirs] = [0, 1].map((contender) => growth(small, large, contender));
      const steep = listed(ours.filter((each) => each.ratio > GROWTH_TARGET));
      return [[...names, times(meanOf(ours)), times(meanOf(theirs)), steep.join(', ') || 'none']];
    }),
  );

/** One row for each set of conditions. The commonest is not listed by name. */
function hardware(results: readonly SavedResult[]): string {
  const groups = new Map<string, string[]>();
  for (const { name, machine, threads, runs, apart } of results) {
    const computer = `${machine.cpu}, ${machine.cores} cores, ${(machine.memoryBytes / 2 ** 30).toFixed(0)} GiB`;
    const key = JSON.stringify([computer, machine.node, threads, runs, apart ? 'one after the other' : 'in turns']);
    groups.set(key, [...(groups.get(key) ?? []), name]);
  }
  return table(
    ['Machine', 'Node.js', 'Threads', 'Hot runs', 'Engines ran', 'Work'],
    [...groups]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([key, names], index) => [
        ...JSON.parse(key).map(String),
        index > 0 ? names.join('; ') : groups.size > 1 ? 'All but those below' : 'All',
      ]),
  );
}

/** The generated parts of the page, by the names in its markers. */
export const SECTIONS: Readonly<Record<string, (results: readonly SavedResult[]) => string>> = {
  summary,
  losses,
  others,
  spilling,
  tiers,
  growth: growthTable,
  hardware,
};
