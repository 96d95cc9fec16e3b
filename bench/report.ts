import type { Measurement, QueryResult, WorkloadResult } from './measure.ts';

type Figure = 'firstMs' | 'hotMs';

const ms = (value: number) => value.toFixed(value < 100 ? 1 : 0);
const megabytes = (bytes: number) => (bytes / 1e6).toFixed(0);
const geometricMean = (values: readonly number[]) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** How many times as long another contender took as we did. */
const ratio = ({ measurements }: QueryResult, other: number, figure: Figure) =>
  measurements[other][figure] / measurements[0][figure];

/** For each contender but ours, the ratios over all queries that ran. */
export function ratiosOf({ contenders, queries }: WorkloadResult) {
  const timed = queries.filter(({ measurements }) => measurements.length > 0);
  return contenders.slice(1).map((contender, index) => {
    const ratios = (figure: Figure) => timed.map((query) => ratio(query, index + 1, figure));
    return {
      contender,
      hot: geometricMean(ratios('hotMs')),
      first: geometricMean(ratios('firstMs')),
      worstHot: Math.min(...ratios('hotMs')),
    };
  });
}

function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row.map((cell, column) => (column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]))).join('  '),
  );
}

export function report(workload: WorkloadResult): string {
  const rowOf = (query: QueryResult, { contender, firstMs, hotMs, peakBytes }: Measurement, index: number) => [
    ...[index === 0 ? query.name : '', contender, ms(firstMs), ms(hotMs), megabytes(peakBytes)],
    ...(index === 0
      ? []
      : (['firstMs', 'hotMs'] as const).map((figure) => `${ratio(query, index, figure).toFixed(2)}x`)),
  ];
  const table = aligned([
    ['query', 'engine', 'first ms', 'hot ms', 'peak MB', 'first ratio', 'hot ratio'],
    ...workload.setup.map((step, index) => [
      index === 0 ? '(set-up)' : '',
      step.contender,
      ms(step.ms),
      '',
      megabytes(step.peakBytes),
    ]),
    ...workload.queries.flatMap((query) =>
      query.measurements.map((measurement, index) => rowOf(query, measurement, index)),
    ),
  ]);
  const means = ratiosOf(workload).map(
    ({ contender, hot, first, worstHot }) =>
      `${contender} over morselvm, geometric mean: ${hot.toFixed(2)}x hot (worst ${worstHot.toFixed(2)}x), ${first.toFixed(2)}x first run`,
  );
  const faults = workload.queries.flatMap(({ name, fault }) => (fault ? [`FAULT in ${name}: ${fault}`] : []));
  return [`\n${workload.name}`, ...table, ...(workload.queries.length > 1 ? means : []), ...faults].join('\n');
}
