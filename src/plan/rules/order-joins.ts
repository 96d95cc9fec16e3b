import { joinCost, sideOf, totalOf } from '../cost/join-cost.ts';
import { isReorderable, JoinGraph, type Term } from '../cost/join-graph.ts';
import { findJoinOrder, type JoinTree } from '../cost/join-search.ts';
import type { Statistics } from '../cost/statistics.ts';
import { and, compare, type Expression } from '../expression.ts';
import type { Plan, PlanOf } from '../logical.ts';
import { filter, join } from '../transform-build.ts';
import { planRule } from './rule.ts';
import { swapSides } from './simplify-outer-joins.ts';

/** The relations of a tree, from the one that streams through all of it to the one that is built last. */
const streamOrder = (tree: JoinTree): readonly number[] => tree.sides?.flatMap(streamOrder) ?? tree.members;

/** One equality for each class with terms on both sides. The earliest term lets the join's keys filter the most. */
function keysBetween(graph: JoinGraph, left: JoinTree, right: JoinTree): Expression[] {
  const [leftOrder, rightOrder] = [streamOrder(left), streamOrder(right)];
  const earliest = (terms: readonly Term[], order: readonly number[]) =>
    terms
      .filter(({ relation }) => order.includes(relation))
      .sort((a, b) => order.indexOf(a.relation) - order.indexOf(b.relation))[0];
  return graph.classes.flatMap((terms) => {
    const built = earliest(terms, rightOrder);
    const streamed = built && earliest(terms, leftOrder);
    return streamed ? [compare('=', streamed.expression, built.expression)] : [];
  });
}

function build(graph: JoinGraph, tree: JoinTree): Plan {
  if (!tree.sides) return graph.relations[tree.members[0]].plan;
  const [left, right] = tree.sides;
  const covers = ({ members }: JoinTree, relations: readonly number[]) => relations.every((at) => members.includes(at));
  const predicates = graph.predicates
    .filter(({ relations }) => covers(tree, relations) && !covers(left, relations))
    .filter(({ relations }) => right.attachment || !covers(right, relations))
    .map(({ expression }) => expression);
  const inputs = { left: build(graph, left), right: build(graph, right) };
  if (right.attachment) return filter({ ...right.attachment.join, ...inputs }, predicates);
  const condition = and([...keysBetween(graph, left, right), ...predicates]);
  return { ...join('inner', inputs.left, inputs.right, condition), estimatedRows: tree.rows };
}

function reorder(plan: Plan, statistics: Statistics): Plan {
  const reorderInputs = (node: Plan) => statistics.mapChildren(node, (input) => reorder(input, statistics));
  if (!isReorderable(plan)) return reorderInputs(plan);
  const graph = new JoinGraph(plan, statistics, (input) => reorder(input, statistics));
  return build(graph, findJoinOrder(graph));
}

/**
 * Safe because inner joins commute with each other, and with a semi, anti, mark or left join that still has on its left
 * all that its condition reads. Each predicate is tested as soon as its columns are there.
 */
export const orderJoins = planRule({ name: 'orderJoins', needs: ['join'] }, (plan, { statistics }) =>
  reorder(plan, statistics),
);

function isSorted(plan: Plan): boolean {
  if (plan.kind === 'join') return isSorted(plan.left);
  return plan.kind === 'sort' || ((plan.kind === 'project' || plan.kind === 'filter') && isSorted(plan.input));
}

function chooseBuildSide(plan: PlanOf<'join'>, statistics: Statistics): Plan {
  const swapped = swapSides(plan);
  if (!swapped || plan.estimatedRows !== undefined || isSorted(plan.left)) return plan;
  const [left, right] = [plan.left, plan.right].map((side) => sideOf(side, statistics.of(side)));
  const { perRow, keys } = statistics.matching(plan);
  const pairs = left.rows * perRow;
  const forward = joinCost(plan.type, left, right, pairs, keys.length > 0);
  const backward = joinCost(swapped.type, right, left, pairs, keys.length > 0);
  return totalOf(backward) < totalOf(forward) ? swapped : plan;
}

/** Turns a join round where that is cheaper, unless the join order settled it. Safe because the type turns too. */
export const chooseBuildSides = planRule({ name: 'chooseBuildSides', needs: ['join'] }, (plan, { statistics }) =>
  statistics.rewrite(plan, (node) => (node.kind === 'join' ? chooseBuildSide(node, statistics) : node)),
);
