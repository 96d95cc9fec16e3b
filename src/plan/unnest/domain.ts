import { internal } from '../../errors.ts';
import { and, type Column, compare, type Expression, reference } from '../expression.ts';
import type { Branch, Plan, PlanContext, PlanOf } from '../logical.ts';
import { expressionsOf, idsOf, mapExpressions, renaming, somePlan, substitute, usesAny } from '../transform.ts';
import {
  assign,
  coalesce,
  extend,
  freshColumn,
  isSingleRow,
  join,
  passThrough,
  type Share,
  scanShareAfresh,
} from '../transform-build.ts';
import { forOuterJoin, limitAsWindow, valuesAsProjections } from './equivalents.ts';

/** A subquery's rows for every value of the outer columns. `domain` says which value each row is for. */
export interface Widened {
  readonly plan: Plan;
  readonly domain: readonly Column[];
}

export const sameValues = (left: readonly Column[], right: readonly Column[]): Expression[] =>
  left.map((column, index) => compare('is', reference(column), reference(right[index])));

/**
 * The general way to unnest, from Neumann and Kemper's "Unnesting Arbitrary Queries". The domain holds each value of
 * the outer columns once. A join with it sinks through the subquery until nothing below uses an outer column.
 */
export class Domain {
  private readonly outer: readonly Column[];
  private readonly outerIds: ReadonlySet<number>;
  private readonly values: Share;
  private readonly context: PlanContext;
  /** The shares and recursions that have gained the domain's columns, and the index of the first of those. */
  private readonly widenedShares = new Map<number, number>();

  constructor(outer: readonly Column[], values: Share, context: PlanContext) {
    this.outer = outer;
    this.outerIds = idsOf(outer);
    this.values = values;
    this.context = context;
  }

  widen(plan: Plan): Widened {
    if (!this.isCorrelated(plan)) {
      const scan = scanShareAfresh(this.values, this.context);
      return { plan: isSingleRow(plan) ? scan : join('inner', plan, scan), domain: scan.columns };
    }
    switch (plan.kind) {
      case 'scan':
        return internal('A scan cannot use outer columns.');
      case 'values':
        return this.widen(valuesAsProjections(plan, this.context));
      case 'limit':
        return this.widen(limitAsWindow(plan, this.context));
      case 'aggregate':
        return plan.keys.length > 0 ? this.widenGroups(plan) : this.widenTotal(plan);
      case 'join':
        return this.widenJoin(plan);
      case 'union': {
        const domain = this.newColumns();
        const branches = plan.branches.map((branch) => this.widenBranch(branch));
        return { plan: { ...plan, columns: [...plan.columns, ...domain], branches }, domain };
      }
      case 'share':
        return this.widenShare(plan);
      case 'sharedScan': {
        const domain = this.newColumns();
        const first = this.widenedShares.get(plan.id) ?? 0;
        const indexes = [...plan.indexes, ...domain.map((_, index) => first + index)];
        return { plan: { ...plan, columns: [...plan.columns, ...domain], indexes }, domain };
      }
      case 'recursive': {
        const domain = this.newColumns();
        this.widenedShares.set(plan.id, plan.columns.length);
        const [initial, step] = [this.widenBranch(plan.initial), this.widenBranch(plan.step)];
        return { plan: { ...plan, columns: [...plan.columns, ...domain], initial, step }, domain };
      }
      default: {
        const { plan: input, domain } = this.widen(plan.input);
        let widened: Plan = { ...plan, input };
        if (widened.kind === 'project')
          widened = { ...widened, outputs: [...widened.outputs, ...domain.map(passThrough)] };
        if (widened.kind === 'window') {
          widened = { ...widened, partitionBy: [...domain.map(reference), ...widened.partitionBy] };
        }
        return this.bind(widened, domain);
      }
    }
  }

  /** An aggregate with no keys loses its row here where it has no input. */
  widenGroups(plan: PlanOf<'aggregate'>): Widened {
    const { plan: input, domain } = this.widen(plan.input);
    return this.bind({ ...plan, input, keys: [...domain.map(passThrough), ...plan.keys] }, domain);
  }

  private widenTotal(plan: PlanOf<'aggregate'>): Widened {
    const { aggregate, restored } = forOuterJoin(plan, this.context);
    const groups = this.widenGroups(aggregate);
    const scan = scanShareAfresh(this.values, this.context);
    const joined = join('left', scan, groups.plan, and(sameValues(scan.columns, groups.domain)));
    return { plan: extend(joined, restored), domain: scan.columns };
  }

  private widenJoin(plan: PlanOf<'join'>): Widened {
    if (plan.type !== 'full' && !this.isCorrelated(plan.right)) {
      const { plan: left, domain } = this.widen(plan.left);
      return this.bind({ ...plan, left }, domain);
    }
    const right = this.widen(plan.right);
    if (plan.type === 'inner' && !plan.nearest && !this.isCorrelated(plan.left)) {
      return this.bind({ ...plan, right: right.plan }, right.domain);
    }
    const left = this.widen(plan.left);
    const condition = and([...sameValues(left.domain, right.domain), plan.condition]);
    const joined = this.bind({ ...plan, left: left.plan, right: right.plan, condition }, left.domain);
    if (plan.type !== 'full') return joined;
    const either = left.domain.map((column, index) =>
      assign(coalesce(reference(column), reference(right.domain[index])), column.name, this.context),
    );
    return { plan: extend(joined.plan, either), domain: either.map(({ column }) => column) };
  }

  private widenShare(plan: PlanOf<'share'>): Widened {
    let { definition } = plan;
    if (this.isCorrelated(definition.plan)) {
      this.widenedShares.set(plan.id, definition.sources.length);
      definition = this.widenBranch(definition);
    }
    const { plan: input, domain } = this.widen(plan.input);
    return { plan: { ...plan, definition, input }, domain };
  }

  private widenBranch(branch: Branch): Branch {
    const { plan, domain } = this.widen(branch.plan);
    return { plan, sources: [...branch.sources, ...domain] };
  }

  private isCorrelated(plan: Plan): boolean {
    return somePlan(plan, (node) =>
      node.kind === 'sharedScan'
        ? this.widenedShares.has(node.id)
        : expressionsOf(node).some((expression) => usesAny(expression, this.outerIds)),
    );
  }

  private newColumns(): Column[] {
    return this.outer.map((column) => freshColumn(column, this.context));
  }

  /** Makes the node read the domain's columns for the outer ones. */
  private bind(plan: Plan, domain: readonly Column[]): Widened {
    const names = renaming(this.outer, domain);
    return { plan: mapExpressions(plan, (expression) => substitute(expression, names)), domain };
  }
}
