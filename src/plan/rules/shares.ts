import { and, columnsIn, conjuncts, type Expression, isExternal, or, reference, TRUE } from '../expression.ts';
import { childrenOf, type Plan, type PlanContext, type PlanOf } from '../logical.ts';
import { expressionsOf, mapChildren, renaming, rewritePlan, somePlan, substitute, visitPlan } from '../transform.ts';
import { filter, project, type Share, withShares } from '../transform-build.ts';
import { copyBranch } from '../transform-copy.ts';
import { weaken } from './derive-filters.ts';
import { hasVolatile, isHarmless } from './properties.ts';
import { pushFiltersIn } from './push-filters.ts';
import { planRule } from './rule.ts';

/** A definition of more nodes than this is never copied, so that chains of them do not grow exponentially. */
const LARGEST_COPY = 16;

const reads = (plan: Plan, id: number): boolean =>
  somePlan(plan, (node) => node.kind === 'sharedScan' && node.id === id);

/** Takes the shares out of a plan, except those that read the rounds of a recursion inside it. */
function takeShares(plan: Plan, shares: Share[]): Plan {
  if (plan.kind === 'share') {
    const definition = { ...plan.definition, plan: takeShares(plan.definition.plan, shares) };
    shares.push({ ...plan, definition });
    return takeShares(plan.input, shares);
  }
  if (plan.kind !== 'recursive') return mapChildren(plan, (child) => takeShares(child, shares));
  const initial = { ...plan.initial, plan: takeShares(plan.initial.plan, shares) };
  const inStep: Share[] = [];
  const step = takeShares(plan.step.plan, inStep);
  const eachRound: Share[] = [];
  for (const share of inStep) {
    const varies = [plan, ...eachRound].some(({ id }) => reads(share.definition.plan, id));
    (varies ? eachRound : shares).push(share);
  }
  return { ...plan, initial, step: { ...plan.step, plan: withShares(eachRound, step) } };
}

/** Moves shares to the root, out of the way of other rules. Safe because no definition uses outer columns by now. */
export const hoistShares = planRule({ name: 'hoistShares', lowering: true, needs: ['share'] }, (plan) => {
  const shares: Share[] = [];
  const input = takeShares(plan, shares);
  return withShares(shares, input);
});

/** How often the share is read. A read in each round of a recursion counts as many. */
function countReads(plan: Plan, id: number): number {
  if (plan.kind === 'sharedScan') return plan.id === id ? 1 : 0;
  if (plan.kind === 'recursive' && reads(plan.step.plan, id)) return Infinity;
  return childrenOf(plan).reduce((sum, child) => sum + countReads(child, id), 0);
}

/**
 * Whether computing it for each reader beats storing it. Each copy gets its reader's filters and join keys, and what
 * only scans and joins costs about as much to store as to make. A source without a sample is not cheap to read.
 */
function isCheap(definition: Plan, readers: number): boolean {
  let size = 0;
  let cheap = readers < Infinity;
  visitPlan(definition, (node) => {
    size++;
    cheap &&= !expressionsOf(node).some(isExternal);
    if (node.kind === 'scan') cheap &&= node.source.sample !== undefined && !node.source.isCostly;
    else if (node.kind === 'join') cheap &&= readers <= 2;
    else cheap &&= ['filter', 'project', 'union', 'values', 'sharedScan'].includes(node.kind);
  });
  return cheap && size <= LARGEST_COPY && !hasVolatile(definition);
}

function inline(share: PlanOf<'share'>, context: PlanContext): Plan {
  const { id, definition, input, materialize } = share;
  const readers = countReads(input, id);
  if (readers === 0) return input;
  const worthwhile = materialize === false ? !hasVolatile(definition.plan) : isCheap(definition.plan, readers);
  if (materialize || (readers > 1 && !worthwhile)) return share;
  return rewritePlan(input, (node) => {
    if (node.kind !== 'sharedScan' || node.id !== id) return node;
    const { plan, sources } = readers === 1 ? definition : copyBranch(definition, context);
    const outputs = node.columns.map((column, at) => ({ column, expression: reference(sources[node.indexes[at]]) }));
    return project(plan, outputs);
  });
}

/** Puts a share's definition in the place of each read. Safe because one that is volatile is never copied. */
export const inlineShares = planRule({ name: 'inlineShares', needs: ['share'] }, (plan, context) =>
  rewritePlan(plan, (node) => (node.kind === 'share' ? inline(node, context) : node)),
);

/** What each reader asks of the rows, in terms of the definition's columns. */
function demandsOn({ id, definition, input }: PlanOf<'share'>): Expression[] {
  const demands: Expression[] = [];
  const visit = (plan: Plan, predicate: Expression): void => {
    if (plan.kind !== 'sharedScan') {
      for (const child of childrenOf(plan)) visit(child, plan.kind === 'filter' ? plan.predicate : TRUE);
    } else if (plan.id === id) {
      const sources = plan.indexes.map((index) => definition.sources[index]);
      demands.push(substitute(and(conjuncts(predicate).filter(isHarmless)), renaming(plan.columns, sources)));
    }
  };
  visit(input, TRUE);
  return demands;
}

function filterDefinition(share: PlanOf<'share'>): Plan {
  const wanted = or(demandsOn(share));
  const predicates = [...columnsIn(wanted)].flatMap((id) => conjuncts(weaken(wanted, new Set([id]))));
  if (predicates.length === 0) return share;
  return {
    ...share,
    definition: { ...share.definition, plan: pushFiltersIn(filter(share.definition.plan, predicates)) },
  };
}

/** Gives a definition, column by column, the OR of its readers' filters. Safe because each reader keeps its own. */
export const filterShares = planRule({ name: 'filterShares', needs: ['share'] }, (plan) =>
  rewritePlan(plan, (node) => (node.kind === 'share' ? filterDefinition(node) : node)),
);
