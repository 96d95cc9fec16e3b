import { type CallTest, reference, someCall } from '../plan/expression.ts';
import type { JoinType, Plan, PlanOf } from '../plan/logical.ts';
import { expressionsOf, rewriteWithSubqueries, subqueriesIn } from '../plan/transform.ts';
import { project } from '../plan/transform-build.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { Changes } from './change.ts';

/** Plans with the columns of the plan that they are for. Their rows together are what it gains, or loses. */
export interface Delta {
  readonly added: readonly Plan[];
  readonly removed: readonly Plan[];
}

/** The joins in which each row of that side gives its own rows of the result, whatever other rows that side has. */
const LINEAR_IN_LEFT: readonly JoinType[] = ['inner', 'left', 'semi', 'anti', 'mark'];
const LINEAR_IN_RIGHT: readonly JoinType[] = ['inner', 'right'];

/** Those of subqueries too. */
export function nodesIn(plan: Plan): Plan[] {
  const nodes: Plan[] = [];
  rewriteWithSubqueries(plan, (node) => {
    nodes.push(node);
    return node;
  });
  return nodes;
}

export const sourcesIn = (plan: Plan): Set<TableSource> =>
  new Set(nodesIn(plan).flatMap((node) => (node.kind === 'scan' ? [node.source] : [])));

const calls = (plan: Plan, test: CallTest): boolean =>
  nodesIn(plan).some((node) => expressionsOf(node).some((expression) => someCall(expression, test)));

/** Whether a function in the plan may give another value when it is called again. */
export const varies = (plan: Plan): boolean => calls(plan, (binding) => binding.varies !== undefined);

/**
 * A function outside the engine may vary between runs too, but each row keeps the value that it got. One that takes a
 * lambda varies only as the calls in that do.
 */
export const isClock: CallTest = (binding, lambda) => binding.varies === 'run' && !binding.external && !lambda;

export const readsClock = (plan: Plan): boolean => calls(plan, isClock);

const answerTables = new WeakSet<TableSource>();

/**
 * For a table that holds one row for each row that is joined to it, at either moment, and never changes a row that is
 * still needed. Its changes then add nothing to a delta.
 */
export const markAsAnswers = (source: TableSource): void => void answerTables.add(source);

export const holdsAnswers = (source: TableSource): boolean => answerTables.has(source);

/** Sums of floats, and ties, may come out otherwise when rows come in another order. */
const dependsOnOrder = (node: Plan): boolean =>
  node.kind === 'join' ? node.nearest !== undefined : ['aggregate', 'window', 'limit'].includes(node.kind);

/** Whether a second run gives the same rows to the last bit. */
export const isRepeatable = (plan: Plan): boolean => !varies(plan) && !nodesIn(plan).some(dependsOnOrder);

/** The plan over its sources as they are before or after the changes. */
export function asOf(moment: 'before' | 'after', plan: Plan, changes: Changes): Plan {
  return rewriteWithSubqueries(plan, (node) => {
    const change = node.kind === 'scan' && changes.get(node.source);
    return change ? { ...node, source: change[moment] } : node;
  });
}

const all = (lists: readonly (Plan[] | undefined)[]) =>
  lists.every((list) => list !== undefined) ? lists.flat() : undefined;

class Derivation {
  private readonly changes: Changes;
  private readonly side: keyof Delta;

  constructor(changes: Changes, side: keyof Delta) {
    this.changes = changes;
    this.side = side;
  }

  terms(plan: Plan): Plan[] | undefined {
    if (!this.touches(plan)) return [];
    const subqueries = expressionsOf(plan).flatMap(subqueriesIn);
    if (!subqueries.every((subquery) => this.standsStill(subquery.plan))) return undefined;
    switch (plan.kind) {
      case 'scan': {
        const change = this.changes.get(plan.source);
        if (change?.extent !== 'rows') return undefined;
        const source = change[this.side];
        return source ? [{ ...plan, source }] : [];
      }
      case 'share':
        if (!this.standsStill(plan.definition.plan)) return undefined;
        return this.terms(plan.input)?.map((input) => ({ ...plan, input }));
      case 'filter':
      case 'project':
      case 'unnest':
        return this.terms(plan.input)?.map((input) => ({ ...plan, input }));
      case 'union':
        return all(
          plan.branches.map((branch) => {
            const outputs = plan.columns.map((column, at) => ({ column, expression: reference(branch.sources[at]) }));
            return this.terms(branch.plan)?.map((term) => project(term, outputs));
          }),
        );
      case 'join':
        return this.joinTerms(plan);
      default:
        return undefined;
    }
  }

  /** The change of `left ⋈ right` is `Δleft ⋈ right after` and `left before ⋈ Δright`. */
  private joinTerms(join: PlanOf<'join'>): Plan[] | undefined {
    const [inLeft, inRight] = [this.touches(join.left), this.touches(join.right)];
    if (inLeft && (!LINEAR_IN_LEFT.includes(join.type) || varies(join.right))) return undefined;
    if (inRight && (!LINEAR_IN_RIGHT.includes(join.type) || varies(join.left))) return undefined;
    if (inRight && (join.lateral || join.nearest)) return undefined;
    // The terms would pair old rows with new ones, which meet in no state of the tables and may make an expression fail.
    if (inLeft && inRight && this.addsAndRemoves(join)) return undefined;
    const before = asOf('before', join.left, this.changes);
    // The answers for removed rows leave in the same commit.
    const isLookUp = this.side === 'removed' && join.right.kind === 'scan' && holdsAnswers(join.right.source);
    const other = isLookUp ? asOf('before', join.right, this.changes) : join.right;
    return all([
      this.terms(join.left)?.map((left) => ({ ...join, left, right: other })),
      this.terms(join.right)?.map((right) => ({ ...join, left: before, right })),
    ]);
  }

  private changesIn(plan: Plan) {
    return [...sourcesIn(plan)].flatMap((source) => (holdsAnswers(source) ? [] : (this.changes.get(source) ?? [])));
  }

  private touches(plan: Plan): boolean {
    return this.changesIn(plan).some(({ extent }) => extent !== 'none');
  }

  private standsStill(plan: Plan): boolean {
    return !this.touches(plan) && !varies(plan);
  }

  private addsAndRemoves(plan: Plan): boolean {
    const changes = this.changesIn(plan);
    return changes.some(({ added }) => added) && changes.some(({ removed }) => removed);
  }
}

/** What the changes do to the rows of a plan, or undefined where only running all of it can tell. */
export function deltaOf(plan: Plan, changes: Changes): Delta | undefined {
  const [added, removed] = (['added', 'removed'] as const).map((side) =>
    new Derivation(changes, side).terms(plan)?.map((term) => asOf('after', term, changes)),
  );
  return added && removed && { added, removed };
}
