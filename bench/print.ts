import { geometricMean, type Measurement, type QueryResult, ranked, ratio, type WorkloadResult } from './results.ts';

const WORST_SHOWN = 3;

export const milliseconds = (value: number): string => value.toFixed(value < 1 ? 3 : value < 100 ? 1 : 0);
export const times = (value: number | undefined): string => (value === undefined ? '' : `${value.toFixed(2)}x`);
const megabytes = (bytes: number | undefined) => (bytes === undefined ? '' : (bytes / 1e6).toFixed(0));

function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row.map((cell, column) => (column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]))).join('  '),
  );
}

const figures = ({ firstMs, hotMs, peakBytes, heldBytes }: Measurement) => [
  ...[firstMs, hotMs].map(milliseconds),
  ...[peakBytes, heldBytes].map(megabytes),
];

function meanLine({ contenders, queries }: WorkloadResult, other: number): string {
  const [hot, first] = (['hotMs', 'firstMs'] as const).map((figure) =>
    ranked(queries, (query) => ratio(query, other, figure)),
  );
  const [hotMean, firstMean] = [hot, first].map((list) => times(geometricMean(list.map((each) => each.ratio))));
  const worst = hot.slice(0, WORST_SHOWN).map((each) => `${each.query} ${times(each.ratio)}`);
  return `${contenders[other]} over ${contenders[0]}, geometric mean of ${hot.length} of ${queries.length}: ${hotMean} hot, ${firstMean} first run. Worst: ${worst.join(', ')}`;
}

/** A workload's result as a table for the terminal. */
export function printed(workload: WorkloadResult): string {
  const { contenders, queries } = workload;
  const rowsOf = (query: QueryResult) =>
    query.outcomes.map(({ measurement }, index) => [
      ...[index === 0 ? query.name : '', contenders[index]],
      ...(measurement ? figures(measurement) : ['failed']),
      ...(index === 0 ? [] : [times(ratio(query, index, 'firstMs')), times(ratio(query, index, 'hotMs'))]),
    ]);
  const table = aligned([
    ['query', 'engine', 'first ms', 'hot ms', 'peak MB', 'held MB', 'first ratio', 'hot ratio'],
    ...workload.setup.map((step, index) => [
      index === 0 ? '(set-up)' : '',
      contenders[index],
      ...figures(step).with(1, ''),
    ]),
    ...queries.flatMap(rowsOf),
  ]);
  const means = queries.length > 1 ? contenders.slice(1).map((_, index) => meanLine(workload, index + 1)) : [];
  const notes = queries.flatMap(({ name, outcomes }) =>
    outcomes.flatMap(({ error, differs }, index) => {
      if (differs) return [`FAULT in ${name}: differs from ${contenders[index]}: ${differs}`];
      if (!error) return [];
      return [index === 0 ? `FAULT in ${name}: ${error}` : `${contenders[index]} cannot run ${name}: ${error}`];
    }),
  );
  return [`\n${workload.name}`, ...table, ...means, ...notes].join('\n');
}
