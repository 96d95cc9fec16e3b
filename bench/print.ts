import {
  type Figure,
  growth,
  isFault,
  type Measurement,
  meanOf,
  type QueryRatio,
  type QueryResult,
  ranked,
  ratio,
  ratioToFastest,
  type WorkloadResult,
} from './results.ts';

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

const listed = (ratios: readonly QueryRatio[]) => ratios.map((each) => `${each.query} ${times(each.ratio)}`).join(', ');

function meanLine(
  { contenders, queries }: WorkloadResult,
  label: string,
  of: (query: QueryResult, figure: Figure) => number | undefined,
): string {
  const [hot, first] = (['hotMs', 'firstMs'] as const).map((figure) => ranked(queries, (query) => of(query, figure)));
  const means = `${times(meanOf(hot))} hot, ${times(meanOf(first))} first run`;
  return `${label} over ${contenders[0]}, geometric mean of ${hot.length} of ${queries.length}: ${means}. Worst: ${listed(hot.slice(0, WORST_SHOWN))}`;
}

export const printedGrowth = (small: WorkloadResult, large: WorkloadResult): string =>
  large.contenders
    .map((label, index) => `\nGrowth of ${label}'s time at ten times the rows: ${listed(growth(small, large, index))}`)
    .join('\n');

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
  const means = [
    ...contenders
      .slice(1)
      .map((label, at) => meanLine(workload, label, (query, figure) => ratio(query, at + 1, figure))),
    ...(contenders.length > 2 ? [meanLine(workload, 'The fastest other', ratioToFastest)] : []),
  ];
  const notes = queries.flatMap((query) =>
    query.outcomes.flatMap(({ error, differs }, index) => {
      const { name } = query;
      if (differs)
        return [
          `${isFault(query) ? 'FAULT in' : 'Not counted:'} ${name}: differs from ${contenders[index]}: ${differs}`,
        ];
      if (!error) return [];
      return [index === 0 ? `FAULT in ${name}: ${error}` : `${contenders[index]} cannot run ${name}: ${error}`];
    }),
  );
  return [`\n${workload.name}`, ...table, ...(queries.length > 1 ? means : []), ...notes].join('\n');
}
