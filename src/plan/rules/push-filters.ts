import { and, conjuncts, type Expression, isExternal, isVolatile } from '../expression.ts';
import type { Assignment, Plan, PlanOf } from '../logical.ts';
import {
  definitionsOf,
  idsOf,
  inline,
  mapChildren,
  outputIds,
  renaming,
  somePlan,
  substitute,
  usesOnly,
  withoutRepeats,
} from '../transform.ts';
import { filter } from '../transform-build.ts';
import { testsAnswer } from './defer-external-calls.ts';
import { canFail, isHarmless, isJoinKey, keySides } from './properties.ts';
import { planRule } from './rule.ts';

type Predicates = readonly Expression[];

/**
 * Moves the predicates that `translate` can state for the input, and keeps the rest above. One that can fail does not
 * overtake one that stays, which may be its guard.
 */
function pushSome(
  predicates: Predicates,
  translate: (predicate: Expression) => Expression | undefined,
  rebuild: (moved: Predicates) => Plan,
): Plan {
  const moved: Expression[] = [];
  const kept: Expression[] = [];
  for (const predicate of predicates) {
    const translated = translate(predicate);
    if (translated && !isVolatile(translated) && (kept.length === 0 || !canFail(predicate))) moved.push(translated);
    else kept.push(predicate);
  }
  return filter(rebuild(moved.flatMap(conjuncts)), withoutRepeats(kept));
}

function throughAssignments(assignments: readonly Assignment[]): (predicate: Expression) => Expression | undefined {
  const definitions = definitionsOf(assignments.filter(({ expression }) => !isExternal(expression)));
  const ids = new Set(definitions.keys());
  return (predicate) => (usesOnly(predicate, ids) ? inline(predicate, definitions) : undefined);
}

/** A join removes rows, so what can fail stays above it, unless it may be the key of a join further down. */
function passesJoins(predicate: Expression, plan: Plan): boolean {
  if (!isExternal(predicate)) return isHarmless(predicate) || isJoinKey(predicate);
  return somePlan(plan, (node) => node.kind === 'join' && keySides(predicate, outputIds(node.left)) !== undefined);
}

/**
 * The join under `above`, and under each input's test of a slow call's answer, which would keep that call from being
 * lifted over the join. A test stays where it may guard the condition.
 */
function belowTestsOfAnswers(plan: PlanOf<'join'>, above: Predicates): Plan {
  const { type, nearest, lateral, condition } = plan;
  const tests: Expression[] = [];
  const untested = (input: Plan): Plan => {
    if (input.kind !== 'filter' || !testsAnswer(input) || isVolatile(input.predicate)) return input;
    if (lateral || !isHarmless(condition)) return input;
    tests.push(...conjuncts(input.predicate));
    return input.input;
  };
  const left = ['inner', 'left', 'semi', 'anti', 'mark'].includes(type) ? untested(plan.left) : plan.left;
  const right = type === 'inner' && !nearest ? untested(plan.right) : plan.right;
  return filter({ ...plan, left, right }, withoutRepeats([...tests, ...above]));
}

function pushIntoJoin(plan: PlanOf<'join'>, predicates: Predicates): Plan {
  const { type, nearest } = plan;
  const isInner = type === 'inner' && !nearest;
  const [leftIds, rightIds] = [outputIds(plan.left), outputIds(plan.right)];
  const toLeft: Expression[] = [];
  const toRight: Expression[] = [];
  const condition: Expression[] = [];
  const above: Expression[] = [];

  // A row that fails its own side's part of the condition matches nothing, so it can go unless the join keeps it.
  for (const part of conjuncts(plan.condition)) {
    if (!passesJoins(part, plan) || type === 'full') condition.push(part);
    else if ((type === 'inner' || type === 'semi') && usesOnly(part, leftIds)) toLeft.push(part);
    else (usesOnly(part, rightIds) ? toRight : condition).push(part);
  }
  for (const predicate of predicates) {
    if (!passesJoins(predicate, plan) || type === 'full') above.push(predicate);
    else if (usesOnly(predicate, leftIds)) toLeft.push(predicate);
    else if (!isInner) above.push(predicate);
    else (usesOnly(predicate, rightIds) ? toRight : condition).push(predicate);
  }
  const [left, right] = [push(plan.left, toLeft), push(plan.right, toRight)];
  return belowTestsOfAnswers({ ...plan, left, right, condition: and(withoutRepeats(condition)) }, above);
}

function push(plan: Plan, predicates: Predicates): Plan {
  if (plan.kind === 'join') return pushIntoJoin(plan, predicates);
  if (plan.kind === 'filter') {
    const all = [...conjuncts(plan.predicate), ...predicates];
    return pushSome(
      all,
      (predicate) => predicate,
      (moved) => push(plan.input, moved),
    );
  }
  if (predicates.length === 0) return mapChildren(plan, pushFiltersIn);
  const intoInput = (moved: Predicates) => mapChildren(plan, (input) => push(input, moved));
  switch (plan.kind) {
    case 'sort':
      return intoInput(predicates);
    case 'project':
      return pushSome(predicates, throughAssignments(plan.outputs), intoInput);
    case 'aggregate':
      // With no keys there is a row even when the input has none.
      return pushSome(predicates, plan.keys.length > 0 ? throughAssignments(plan.keys) : () => undefined, intoInput);
    case 'window': {
      const ids = idsOf(plan.partitionBy.flatMap((key) => (key.kind === 'column' ? [key.column] : [])));
      return pushSome(predicates, (predicate) => (usesOnly(predicate, ids) ? predicate : undefined), intoInput);
    }
    case 'unnest': {
      const ids = outputIds(plan.input);
      return pushSome(predicates, (part) => (usesOnly(part, ids) && !canFail(part) ? part : undefined), intoInput);
    }
    case 'union': {
      const branches = plan.branches.map(({ plan: branch, sources }) => {
        const names = renaming(plan.columns, sources);
        const renamed = predicates.map((predicate) => substitute(predicate, names));
        return { plan: push(branch, renamed), sources };
      });
      return { ...plan, branches };
    }
    case 'share': {
      const definition = { ...plan.definition, plan: pushFiltersIn(plan.definition.plan) };
      return { ...plan, definition, input: push(plan.input, predicates) };
    }
    default:
      return filter(mapChildren(plan, pushFiltersIn), withoutRepeats(predicates));
  }
}

export const pushFiltersIn = (plan: Plan): Plan => push(plan, []);

/**
 * Moves each predicate as far down as it goes. Safe because it passes only a node that makes each row that it removes
 * from input rows that it removes too: whole groups and partitions, and never the padded side of an outer join.
 */
export const pushFilters = planRule({ name: 'pushFilters', needs: ['filter', 'join'] }, pushFiltersIn);
