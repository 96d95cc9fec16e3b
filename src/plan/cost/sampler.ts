import type { TableSource } from '../../sources/table-source.ts';
import { type Column, columnsIn, type Expression, expressionKey, staysInPlace } from '../expression.ts';
import type { Assignment, Plan, PlanContext, PlanOf } from '../logical.ts';
import { isDataError } from '../rules/fold-constants.ts';
import { columnsOf, renaming, substitute } from '../transform.ts';
import { assign, callAggregate, filter, group } from '../transform-build.ts';

/** A wrong guess about a table this small costs less than the run that would correct it. */
const FEWEST_SAMPLED_ROWS = 200;
const FEWEST_REPEATS = 8;

interface Count {
  readonly passed: number;
  readonly tried: number;
}

/** Tries filters and keys on samples of their tables, once for each. */
export class Sampler {
  private readonly context: PlanContext;
  private readonly counts = new Map<TableSource, Map<string, Count | undefined>>();
  private readonly distincts = new Map<Plan, Map<string, number | undefined>>();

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

  /** How many values an expression of one scanned column has. Undefined where hardly any repeats in the sample. */
  distinct(scan: PlanOf<'scan'>, column: Column, expression: Expression): number | undefined {
    const own = substitute(expression, renaming(columnsOf([expression]), [column]));
    const byScan = this.distincts.getOrInsert(scan, new Map());
    return byScan.getOrInsertComputed(expressionKey(own), () => {
      const found = this.countOnSample(scan, own, (sample) => [sample, [assign(own, 'value', this.context)]]);
      const seen = (times: number) => found?.counts.filter((count) => count === times).length ?? 0;
      if (!found || found.tried - found.counts.length < FEWEST_REPEATS) return undefined;
      // Chao's estimator: the rarest values that were seen tell of those that were not.
      return found.counts.length + (seen(1) * (seen(1) - 1)) / (2 * (seen(2) + 1));
    });
  }

  private count(scan: PlanOf<'scan'>, predicate: Expression): Count | undefined {
    const found = this.countOnSample(scan, predicate, (sample) => [filter(sample, [predicate]), []]);
    return found && { passed: found.counts[0], tried: found.tried };
  }

  /** The size of each group that `grouping` makes of a sample with the columns of the expression. */
  private countOnSample(
    scan: PlanOf<'scan'>,
    expression: Expression,
    grouping: (sample: Plan) => [input: Plan, keys: Assignment[]],
  ): { counts: number[]; tried: number } | undefined {
    const tried = scan.indexes.filter((_, at) => columnsIn(expression).has(scan.columns[at].id));
    const source = staysInPlace(expression) ? undefined : scan.source.sample?.(tried);
    if (!source || source.estimateRows() === 0) return undefined;
    const count = callAggregate('count_star', [], this.context);
    try {
      const plan = group(...grouping({ ...scan, source }), [count]);
      const rows = this.context.run({ plan, sources: [count.column] });
      return { counts: rows.map(([size]) => Number(size)), tried: source.estimateRows() };
    } catch (error) {
      if (isDataError(error)) return undefined;
      throw error;
    }
  }
}
