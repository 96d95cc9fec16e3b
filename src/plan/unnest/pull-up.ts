import { and, conjuncts, type Expression, isVolatile, reference } from '../expression.ts';
import type { Assignment, Plan, PlanContext, PlanOf } from '../logical.ts';
import { keySides } from '../rules/properties.ts';
import { columnsOf, expressionsOf, outputIds, somePlan, usesAny, usesOnly } from '../transform.ts';
import { assign, filter, passThrough, project } from '../transform-build.ts';
import { limitAsWindow } from './equivalents.ts';

export const usesColumns = (plan: Plan, ids: ReadonlySet<number>): boolean =>
  somePlan(plan, (node) => expressionsOf(node).some((expression) => usesAny(expression, ids)));

/** For each outer row, the subquery's rows are those of `plan`, which uses no outer column, that pass `predicates`. */
export interface Decorrelated {
  readonly plan: Plan;
  readonly predicates: readonly Expression[];
}

/** The cheap way to unnest, for a subquery whose only outer columns are in predicates that can rise to its top. */
export class PullUp {
  private readonly outer: ReadonlySet<number>;
  private readonly context: PlanContext;

  constructor(outer: ReadonlySet<number>, context: PlanContext) {
    this.outer = outer;
    this.context = context;
  }

  from(plan: Plan): Decorrelated | undefined {
    if (!usesColumns(plan, this.outer)) return { plan, predicates: [] };
    if (plan.kind === 'join') return this.fromJoin(plan);
    if (plan.kind === 'limit') return this.from(limitAsWindow(plan, this.context));
    if (!('input' in plan)) return undefined;
    if (plan.kind === 'aggregate') return plan.keys.length > 0 ? this.fromGroups(plan) : undefined;
    if (plan.kind === 'share' && usesColumns(plan.definition.plan, this.outer)) return undefined;
    const below = plan.kind === 'filter' || !this.isCorrelated(plan) ? this.from(plan.input) : undefined;
    if (!below) return undefined;
    const { plan: input, predicates } = below;
    switch (plan.kind) {
      case 'filter': {
        const [correlated, local] = this.separate(plan.predicate);
        return { plan: filter(input, local), predicates: [...predicates, ...correlated] };
      }
      case 'project': {
        const [available, given] = [outputIds(input), outputIds(plan)];
        const hidden = columnsOf(predicates).filter(({ id }) => available.has(id) && !given.has(id));
        return { plan: project(input, [...plan.outputs, ...hidden.map(passThrough)]), predicates };
      }
      case 'window': {
        const keys = this.keysOf(below)?.map(({ expression }) => expression);
        return keys && { plan: { ...plan, input, partitionBy: [...keys, ...plan.partitionBy] }, predicates };
      }
      default:
        return { plan: { ...plan, input }, predicates };
    }
  }

  /** An aggregate with no keys loses its row here where it has no input. */
  fromGroups(plan: PlanOf<'aggregate'>): Decorrelated | undefined {
    const below = this.isCorrelated(plan) ? undefined : this.from(plan.input);
    const keys = below && this.keysOf(below);
    if (!below || !keys) return undefined;
    const byExpression = new Map(keys.map(({ column, expression }) => [expression, reference(column)]));
    const predicates = below.predicates.map((predicate) => ({
      ...predicate,
      args: predicate.args.map((side) => byExpression.get(side) ?? side),
    }));
    return { plan: { ...plan, input: below.plan, keys: [...keys, ...plan.keys] }, predicates };
  }

  private isCorrelated(plan: Plan): boolean {
    return expressionsOf(plan).some((expression) => usesAny(expression, this.outer));
  }

  private separate(predicate: Expression): [correlated: Expression[], local: Expression[]] {
    const parts = conjuncts(predicate);
    return [parts.filter((part) => usesAny(part, this.outer)), parts.filter((part) => !usesAny(part, this.outer))];
  }

  /** Keys such that the predicates keep, for each outer row, all of one group or nothing. */
  private keysOf({ predicates }: Decorrelated): Assignment[] | undefined {
    const keys: Assignment[] = [];
    for (const predicate of predicates) {
      if (usesOnly(predicate, this.outer) && !isVolatile(predicate)) continue;
      const sides = keySides(predicate, this.outer);
      if (!sides) return undefined;
      keys.push(assign(sides[1], 'key', this.context));
    }
    return keys;
  }

  private fromJoin(plan: PlanOf<'join'>): Decorrelated | undefined {
    const isInner = plan.type === 'inner' && !plan.nearest;
    if (plan.type === 'full' || (!isInner && (this.isCorrelated(plan) || usesColumns(plan.right, this.outer)))) {
      return undefined;
    }
    const left = this.from(plan.left);
    const right = left && this.from(plan.right);
    if (!left || !right) return undefined;
    const [correlated, local] = this.separate(plan.condition);
    return {
      plan: { ...plan, left: left.plan, right: right.plan, condition: and(local) },
      predicates: [...left.predicates, ...right.predicates, ...correlated],
    };
  }
}
