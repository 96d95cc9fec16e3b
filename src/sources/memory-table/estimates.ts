import type { ColumnEstimates } from '../table-source.ts';
import type { ColumnSummary, ColumnSurvey } from './version.ts';

/** A sketch's count that is this much higher than a survey's is no error of the sketch. */
const SKETCH_MARGIN = 1.2;

/** The estimator Duj1 of Haas and Stokes. It is exact where the survey saw every value, and far too low under skew. */
function estimateDistinct(
  { values, distinct, singletons }: ColumnSurvey,
  population: number,
  sketched: number,
): number {
  if (values === 0) return population;
  const estimate = (values * distinct) / (values - singletons + (singletons * values) / Math.max(population, values));
  return Math.min(Math.round(sketched > estimate * SKETCH_MARGIN ? sketched : estimate), population);
}

/** Calls `survey`, which reads rows, only for what the summary cannot tell. */
export function estimateColumn(rows: number, summary: ColumnSummary, survey: () => ColumnSurvey): ColumnEstimates {
  const { encoding, min, max, scale, nulls, sketched } = summary;
  const nullFraction = rows === 0 ? 0 : nulls / rows;
  if (encoding === 'absent') return { nullFraction, distinct: 0 };
  if (encoding === 'dictionary') return { nullFraction, distinct: Number(max) + 1 };
  if (encoding === 'plain') {
    const seen = survey();
    const bounds = seen.min <= seen.max ? { min: seen.min, max: seen.max } : {};
    return { nullFraction, distinct: estimateDistinct(seen, rows - nulls, sketched), ...bounds };
  }
  const decode = (code: bigint) => Number(encoding === 'scaled' && code < 0n ? code + 1n : code) / 10 ** scale;
  return {
    nullFraction,
    min: decode(min),
    max: decode(max),
    get distinct() {
      return Math.min(estimateDistinct(survey(), rows - nulls, sketched), Number(max - min) + 1);
    },
    get ascends() {
      return encoding === 'integer' && nulls === 0 && max < 2n ** 63n && survey().descents === 0;
    },
  };
}
