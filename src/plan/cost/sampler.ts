import type { TableSource } from '../../sources/table-source.ts';
import { columnsIn, type Expression, expressionKey, staysInPlace } from '../expression.ts';
import type { PlanContext, PlanOf } from '../logical.ts';
import { isDataError } from '../rules/fold-constants.ts';
import { renaming, substitute } from '../transform.ts';
import { callAggregate, filter, group } from '../transform-build.ts';

/** A wrong guess about a table this small costs less than the run that would correct it. */
const FEWEST_SAMPLED_ROWS = 200;

interface Count {
  readonly passed: number;
  readonly tried: number;
}

/** Tries filters on samples of their tables, once for each. */
export class Sampler {
  private readonly context: PlanContext;
  private readonly counts = new Map<TableSource, Map<string, Count | undefined>>();

  constructor(context: PlanContext) {
    this.context = context;
  }

  /** The fraction of rows that pass. Where only a few of the sample do, `guess` decides among the likely fractions. */
  selectivity(scan: PlanOf<'scan'>, predicate: Expression, guess: number): number {
    const rows = scan.source.estimateRows();
    if (rows < FEWEST_SAMPLED_ROWS) return guess;
    // Scans of one table name its columns differently, and often filter them alike.
    const positions = scan.columns.map((column, at) => ({ ...column, id: scan.indexes[at] }));
    const key = expressionKey(substitute(predicate, renaming(scan.columns, positions)));
    const counts = this.counts.get(scan.source) ?? new Map<string, Count | undefined>();
    this.counts.set(scan.source, counts);
    if (!counts.has(key)) counts.set(key, this.count(scan, predicate));
    const count = counts.get(key);
    if (!count) return guess;
    const { passed, tried } = count;
    const error = tried >= rows ? 0 : Math.sqrt(passed + 1);
    return Math.min((passed + error) / tried, Math.max((passed - error) / tried, guess), 1);
  }

  private count(scan: PlanOf<'scan'>, predicate: Expression): Count | undefined {
    const tried = scan.indexes.filter((_, at) => columnsIn(predicate).has(scan.columns[at].id));
    const source = staysInPlace(predicate) ? undefined : scan.source.sample?.(tried);
    if (!source || source.estimateRows() === 0) return undefined;
    const count = callAggregate('count_star', [], this.context);
    try {
      const plan = group(filter({ ...scan, source }, [predicate]), [], [count]);
      const [[passed]] = this.context.run({ plan, sources: [count.column] });
      return { passed: Number(passed), tried: source.estimateRows() };
    } catch (error) {
      if (isDataError(error)) return undefined;
      throw error;
    }
  }
}
