import { type Column, columnsIn, conjuncts, type Expression } from './expression.ts';
import { chooseJoinAlgorithm, type JoinAlgorithmSetting, sortingThePoints } from './join-algorithm.ts';
import { type Branch, childrenOf, outputColumns, type Plan, type PlanOf } from './logical.ts';
import type { Physical, PhysicalBranch } from './physical.ts';
import { expressionsOf } from './transform.ts';

export interface PhysicalOptions {
  readonly joinAlgorithm?: JoinAlgorithmSetting | undefined;
  /** The id of the first node, for a plan that shares its program with another. */
  readonly firstId?: number;
}

/** What a node's consumer wants of it. */
interface Demand {
  readonly columns: ReadonlySet<number>;
  /** The share of passing rows from which the consumer does better on a mask than on a selection. */
  readonly masksFrom: number;
  /** Only so many of the first rows are wanted. */
  readonly enough?: number | undefined;
}

/** A reduction runs as SIMD over masked rows. Grouped updates branch on the mask, so it must be predictable. */
const MASKS_FROM = { reduction: 0.01, grouping: 0.9, never: Number.POSITIVE_INFINITY };

const JOINS_THAT_DROP_PROBE_ROWS = new Set(['inner', 'semi', 'right', 'rightSemi', 'rightAnti']);

function withColumnsOf(columns: Iterable<number>, expressions: readonly Expression[]): ReadonlySet<number> {
  const all = new Set(columns);
  for (const expression of expressions) for (const id of columnsIn(expression)) all.add(id);
  return all;
}

/** Whether a plan gives all rows of one table, whose keys are then unlikely to filter anything. */
function isWholeTable(plan: Plan): boolean {
  return plan.kind === 'scan' || (plan.kind === 'project' && isWholeTable(plan.input));
}

class PhysicalPlanner {
  private readonly options: PhysicalOptions;
  private nodeCount: number;

  constructor(options: PhysicalOptions) {
    this.options = options;
    this.nodeCount = options.firstId ?? 0;
  }

  branch({ plan, sources }: Branch, masksFrom = MASKS_FROM.never): PhysicalBranch {
    return { plan: this.plan(plan, { columns: new Set(sources.map(({ id }) => id)), masksFrom }), sources };
  }

  private plan(plan: Plan, demand: Demand): Physical {
    const needed: readonly Column[] = outputColumns(plan).filter(({ id }) => demand.columns.has(id));
    const common = { id: this.nodeCount++, estimatedRows: rowsOf(plan), needed };
    const below = (
      input: Plan,
      passed: Iterable<number>,
      rest: Omit<Demand, 'columns'> = { masksFrom: MASKS_FROM.never },
    ) => this.plan(input, { ...rest, columns: withColumnsOf(passed, expressionsOf(plan)) });
    switch (plan.kind) {
      case 'scan':
        return { ...plan, ...common, predicates: [], selectivity: 1, compact: false };
      case 'values':
        return { ...plan, ...common };
      case 'filter': {
        const selectivity = common.estimatedRows / Math.max(rowsOf(plan.input), 1);
        const compact = selectivity < demand.masksFrom;
        const filtering = {
          ...common,
          predicates: conjuncts(plan.predicate),
          selectivity,
          compact,
          enough: demand.enough,
        };
        if (plan.input.kind === 'scan') return { ...plan.input, ...filtering };
        return { kind: 'filter', ...filtering, input: below(plan.input, demand.columns) };
      }
      case 'project':
        return { ...plan, ...common, input: below(plan.input, [], demand) };
      case 'aggregate':
        return {
          ...plan,
          ...common,
          input: below(plan.input, [], {
            masksFrom: plan.keys.length === 0 ? MASKS_FROM.reduction : MASKS_FROM.grouping,
          }),
        };
      case 'window':
      case 'unnest':
        return { ...plan, ...common, input: below(plan.input, demand.columns) };
      case 'join': {
        const setting = this.options.joinAlgorithm ?? 'auto';
        const join = sortingThePoints(plan, setting);
        const choice = chooseJoinAlgorithm(join, setting);
        const filtersProbe = choice.algorithm === 'hash' && this.filtersProbe(join);
        const sides = { probe: below(join.left, demand.columns), build: below(join.right, demand.columns) };
        return { kind: 'join', ...common, ...choice, ...sides, type: join.type, mark: join.mark, filtersProbe };
      }
      case 'sort':
        return {
          kind: 'slice',
          ...common,
          input: below(plan.input, demand.columns),
          keys: plan.keys,
          offset: 0,
          count: undefined,
        };
      case 'limit': {
        const { offset, count } = plan;
        const enough = count === undefined ? undefined : offset + count;
        const input = below(plan.input, demand.columns, { masksFrom: MASKS_FROM.never, enough });
        return limitSort(input, plan) ?? { kind: 'slice', ...common, input, keys: [], offset, count };
      }
      case 'union':
        return {
          kind: 'union',
          ...common,
          columns: plan.columns,
          branches: plan.branches.map((branch) => this.branch(branch, demand.masksFrom)),
        };
      case 'share':
        return {
          kind: 'share',
          ...common,
          share: plan.id,
          definition: this.branch(plan.definition),
          input: this.plan(plan.input, demand),
        };
      case 'sharedScan':
        return { ...plan, ...common, share: plan.id };
      case 'recursive':
        return {
          ...plan,
          ...common,
          share: plan.id,
          enough: demand.enough,
          initial: this.branch(plan.initial),
          step: this.branch(plan.step),
        };
    }
  }

  private filtersProbe(join: PlanOf<'join'>): boolean {
    if (!JOINS_THAT_DROP_PROBE_ROWS.has(join.type)) return false;
    return !isWholeTable(join.right) || rowsOf(join) < rowsOf(join.left) * 0.7;
  }
}

/** A plan that has not been through the optimiser has no estimates. */
function rowsOf(plan: Plan): number {
  return (
    plan.estimatedRows ??
    (plan.kind === 'scan' ? plan.source.estimateRows() : Math.max(1, ...childrenOf(plan).map(rowsOf)))
  );
}

/** Makes the sort under a limit, through any projections, a top-N. */
function limitSort(input: Physical, limit: PlanOf<'limit'>): Physical | undefined {
  const estimatedRows = rowsOf(limit);
  if (input.kind === 'project') {
    const limited = limitSort(input.input, limit);
    return limited && { ...input, input: limited, estimatedRows };
  }
  if (input.kind !== 'slice' || input.offset !== 0 || input.count !== undefined) return undefined;
  return { ...input, offset: limit.offset, count: limit.count, estimatedRows };
}

/** Picks an algorithm for each node, and works out which columns each must pass on. */
export function planPhysically(branch: Branch, options: PhysicalOptions): PhysicalBranch {
  return new PhysicalPlanner(options).branch(branch);
}
