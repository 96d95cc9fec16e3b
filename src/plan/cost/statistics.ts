import { internal } from '../../errors.ts';
import { type Column, columnsIn, conjuncts, type Expression } from '../expression.ts';
import type { Assignment, Branch, Plan, PlanContext, PlanOf } from '../logical.ts';
import { hasColumns } from '../rules/properties.ts';
import { swapSides } from '../rules/simplify-outer-joins.ts';
import { groupBy, mapBranch, mapChildren, outputIds, update } from '../transform.ts';
import {
  type ColumnEstimate,
  type ColumnEstimator,
  type Estimate,
  estimateExpression,
  product,
  thinned,
  unknownColumn,
} from './estimate.ts';
import { groupingCost, joinCost, sideOf } from './join-cost.ts';
import { estimateMatching, growthOf, type Matching } from './join-size.ts';
import { Sampler } from './sampler.ts';
import { Selectivity } from './selectivity.ts';

const ELEMENTS_PER_LIST = 5;
const ROUNDS_OF_RECURSION = 10;
/** Up to this many, it does little harm to guess that a function of a column has as many values as the column. */
const FEW_VALUES = 500_000;
/** Keeps the product of many tables finite. */
export const MOST_ROWS = 1e30;

/** Columns are estimated only when asked for, since a source may have to count their values. */
function estimateOf(rawRows: number, streamed: number, find: ColumnEstimator): Estimate {
  const rows = Math.min(MOST_ROWS, Math.max(1, rawRows));
  let known: Map<number, ColumnEstimate | undefined> | undefined;
  const column = (id: number) => {
    known ??= new Map();
    if (!known.has(id)) {
      const found = find(id);
      known.set(id, found && found.distinct > rows ? { ...found, distinct: rows } : found);
    }
    return known.get(id);
  };
  return { rows, streamed, column };
}

function byPosition(columns: readonly Column[], find: (position: number) => ColumnEstimate | undefined) {
  return (id: number) => {
    const position = columns.findIndex((column) => column.id === id);
    return position < 0 ? undefined : find(position);
  };
}

function assigned(assignments: readonly Assignment[], input: Estimate): ColumnEstimator {
  return (id) => {
    const expression = assignments.find(({ column }) => column.id === id)?.expression;
    return expression && estimateExpression(expression, input.column, input.rows);
  };
}

/** The number of different combinations of the keys. */
export function estimateGroups(keys: readonly Expression[], input: Estimate): number {
  const columns = keys.map((key) => estimateExpression(key, input.column, input.rows));
  const combinations = product(
    [...groupBy(columns, ({ origin }) => origin)].map(([origin, members]) =>
      Math.min(origin.rows, product(members.map(({ distinct }) => distinct))),
    ),
  );
  if (keys.length < 2) return Math.min(combinations, input.rows);
  const drawn = -combinations * Math.expm1(-input.rows / combinations);
  return Math.max(drawn || input.rows, ...columns.map(({ distinct }) => distinct));
}

/** Estimates the rows and columns of plans. It believes a node that has `estimatedRows`. */
export class Statistics {
  private readonly estimates = new Map<Plan, Estimate>();
  private readonly definitions = new Map<number, Branch>();
  private readonly sampler: Sampler | undefined;
  private readonly samplesFilters: boolean;

  /** Without a context it takes no samples. Trying filters on them pays only where a join order depends on it. */
  constructor(context?: PlanContext, samplesFilters = true) {
    this.sampler = context && new Sampler(context);
    this.samplesFilters = samplesFilters;
  }

  /** Like `mapChildren`, for a change that asks for estimates: it notes what shared scans will read. */
  mapChildren(plan: Plan, change: (child: Plan) => Plan): Plan {
    if (plan.kind !== 'share' && plan.kind !== 'recursive') return mapChildren(plan, change);
    const read = mapBranch(plan.kind === 'share' ? plan.definition : plan.initial, change);
    this.definitions.set(plan.id, read);
    if (plan.kind === 'share') return update(plan, { definition: read, input: change(plan.input) });
    return update(plan, { initial: read, step: mapBranch(plan.step, change) });
  }

  /** Like `rewritePlan`, for a change that asks for estimates. */
  rewrite(plan: Plan, change: (node: Plan) => Plan): Plan {
    const visit = (node: Plan): Plan => change(this.mapChildren(node, visit));
    return visit(plan);
  }

  of(plan: Plan): Estimate {
    let estimate = this.estimates.get(plan);
    if (!estimate) {
      estimate = this.derive(plan);
      this.estimates.set(plan, estimate);
    }
    return estimate;
  }

  /** The node with its `estimatedRows`. */
  annotate(plan: Plan): Plan {
    const estimate = this.of(plan);
    const annotated = { ...plan, estimatedRows: Math.round(estimate.rows) };
    this.estimates.set(annotated, estimate);
    return annotated;
  }

  matching({ condition, left, right }: PlanOf<'join'>): Matching {
    return estimateMatching(condition, this.of(left), this.of(right), outputIds(right));
  }

  private derive(plan: Plan): Estimate {
    switch (plan.kind) {
      case 'scan':
        return this.ofScan(plan);
      case 'values':
        return estimateOf(plan.rows.length, 0, () => undefined);
      case 'filter':
        return this.ofFilter(plan);
      case 'project': {
        const input = this.of(plan.input);
        return estimateOf(input.rows, input.streamed, assigned(plan.outputs, input));
      }
      case 'aggregate':
        return this.ofAggregate(plan);
      case 'join':
        return this.ofJoin(plan);
      case 'union':
        return this.ofUnion(plan);
      case 'limit': {
        const { rows, column } = this.of(plan.input);
        return estimateOf(Math.min(plan.count ?? rows, rows - plan.offset), 0, column);
      }
      case 'unnest': {
        const { rows, streamed, column } = this.of(plan.input);
        return estimateOf(rows * ELEMENTS_PER_LIST, streamed, column);
      }
      case 'sort':
      case 'window':
        return { ...this.of(plan.input), streamed: 0 };
      case 'share':
        this.definitions.set(plan.id, plan.definition);
        return this.of(plan.input);
      case 'sharedScan':
        return this.ofSharedScan(plan);
      case 'recursive':
        return estimateOf(this.of(plan.initial.plan).rows * ROUNDS_OF_RECURSION, 0, () => undefined);
    }
  }

  private ofScan(scan: PlanOf<'scan'>): Estimate {
    const { source, columns, indexes } = scan;
    const origin = { rows: Math.max(1, source.estimateRows()) };
    const column = byPosition(columns, (position) => {
      const { distinct: counted, min, max, nullFraction } = source.estimateColumn(indexes[position]);
      const distinct = Math.max(1, Math.min(counted ?? origin.rows, origin.rows));
      const sampler = distinct > FEW_VALUES ? this.sampler : undefined;
      const distinctOf = sampler && ((expression: Expression) => sampler.distinct(scan, columns[position], expression));
      return { distinct, domain: distinct, origin, min, max, nullFraction, distinctOf };
    });
    return estimateOf(origin.rows, 0, column);
  }

  private ofSharedScan({ id, columns, indexes }: PlanOf<'sharedScan'>): Estimate {
    const { plan, sources } = this.definitions.get(id) ?? internal(`Share ${id} is read outside its scope.`);
    const { rows, column } = this.of(plan);
    const find = byPosition(columns, (position) => column(sources[indexes[position]].id));
    return estimateOf(rows, 0, find);
  }

  private ofFilter({ input: source, predicate }: PlanOf<'filter'>): Estimate {
    const input = this.of(source);
    const selectivity = new Selectivity(input.column, input.rows);
    const parts = conjuncts(predicate);
    const guess = selectivity.ofAll(parts);
    const canSample = this.sampler && this.samplesFilters && source.kind === 'scan' && hasColumns(predicate);
    const fraction = canSample ? this.sampler.selectivity(source, predicate, guess) : guess;
    return estimateOf(input.rows * fraction, input.streamed, (id) => {
      const column = input.column(id);
      if (!column) return undefined;
      // Predicates on the column itself keep some of its values whole. The others thin out the rows of each value.
      const own = parts.filter((part) => columnsIn(part).size === 1 && columnsIn(part).has(id));
      const kept = own.length === parts.length ? fraction : Math.max(fraction, selectivity.ofAll(own));
      const [distinct, domain] = [Math.max(1, column.distinct * kept), Math.max(1, column.domain * kept)];
      return thinned({ ...column, distinct, domain }, input.rows * kept, kept > 0 ? fraction / kept : 1);
    });
  }

  private ofAggregate({ input: source, keys }: PlanOf<'aggregate'>): Estimate {
    if (keys.length === 0) return estimateOf(1, 0, () => undefined);
    const input = this.of(source);
    const groups = estimateGroups(
      keys.map(({ expression }) => expression),
      input,
    );
    const [origin, keyOf] = [{ rows: groups }, assigned(keys, input)];
    const streamed = input.streamed + input.rows * groupingCost(groups);
    return estimateOf(groups, streamed, (id) => ({ ...(keyOf(id) ?? unknownColumn(groups)), origin }));
  }

  private ofUnion({ columns, branches }: PlanOf<'union'>): Estimate {
    const inputs = branches.map(({ plan }) => this.of(plan));
    const origin = { rows: inputs.reduce((sum, { rows }) => sum + rows, 0) };
    const column = byPosition(columns, (position) => {
      const parts = inputs.map(
        (input, at) => input.column(branches[at].sources[position].id) ?? unknownColumn(input.rows),
      );
      const widest = parts.reduce((most, { domain }) => Math.max(most, domain), 1);
      const domain = widest === 1 ? parts.length : widest;
      const distinct = parts.reduce((sum, part) => sum + part.distinct, 0);
      return { distinct: Math.min(domain, distinct), domain, origin };
    });
    const streamed = inputs.reduce((sum, input) => sum + input.streamed, 0);
    return estimateOf(origin.rows, streamed, column);
  }

  private ofJoin(plan: PlanOf<'join'>): Estimate {
    const forward = (plan.type.startsWith('right') && swapSides(plan)) || plan;
    const { type, nearest, estimatedRows } = forward;
    const [left, right] = [this.of(forward.left), this.of(forward.right)];
    const matching = this.matching(forward);
    const derived = nearest ? left.rows : left.rows * growthOf(type, matching);
    const rows = estimatedRows ?? (type === 'full' ? Math.max(derived, right.rows) : derived);

    const [probe, build] = [plan.left, plan.right].map((side) => sideOf(side, this.of(side)));
    const pairs = type === 'inner' ? rows : left.rows * matching.perRow;
    const { streamed } = joinCost(plan.type, probe, build, pairs, matching.keys.length > 0);

    const rightIds = outputIds(forward.right);
    return estimateOf(rows, streamed, (id) => {
      const [own, other] = rightIds.has(id) ? [right, left] : [left, right];
      const column = own.column(id);
      if (!column || (type !== 'inner' && type !== 'semi')) return column;
      const isColumn = (side: Expression) => side.kind === 'column' && side.column.id === id;
      const partner = matching.keys.find((sides) => sides.some(isColumn))?.[own === left ? 1 : 0];
      const surviving = thinned(column, own.rows, rows / own.rows);
      if (!partner) return surviving;
      const { distinct, domain } = estimateExpression(partner, other.column, other.rows);
      return { ...column, distinct: Math.min(surviving.distinct, distinct), domain: Math.min(column.domain, domain) };
    });
  }
}
