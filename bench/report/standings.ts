import { isFault, meanOf, type QueryRatio, type QueryResult, ranked, ratio, type WorkloadResult } from '../results.ts';
import { TARGETS, type Target } from './targets.ts';

/** How the results stand against one target. */
export interface Standing {
  readonly target: Target;
  readonly queries: readonly QueryResult[];
  /** The worst first. */
  readonly ratios: readonly QueryRatio[];
  readonly mean: number | undefined;
  /** Undefined where there is no target. A failed query or a wrong answer misses any. */
  readonly isMet: boolean | undefined;
}

/** Where several workloads repeat a query's name, each goes by what sets its workload apart. */
function queriesOf(workloads: readonly WorkloadResult[]): QueryResult[] {
  const shared = (part: string) => workloads.every(({ name }) => name.split(', ').includes(part));
  return workloads.flatMap(({ name, queries }) => {
    if (workloads.length === 1 || queries.length > 1) return queries;
    const distinction = name.split(', ').filter((part) => !shared(part));
    return [{ ...queries[0], name: distinction.join(', ') }];
  });
}

export function standingsOf(results: readonly WorkloadResult[]): Standing[] {
  return TARGETS.map((target) => {
    const queries = queriesOf(results.filter(({ name }) => target.workloads.test(name)));
    const ratios = ranked(queries, (query) => ratio(query, 1, target.figure));
    const mean = meanOf(ratios);
    const reaches = (least: number) =>
      mean !== undefined && mean >= least && ratios[0].ratio >= (target.floor ?? 0) && !queries.some(isFault);
    return { target, queries, ratios, mean, isMet: target.mean === undefined ? undefined : reaches(target.mean) };
  });
}
