import { MorselError } from '../../errors.ts';
import { BOOLEAN } from '../../types/sql-type.ts';
import {
  and,
  conjuncts,
  constant,
  type Expression,
  isTrue,
  mapArguments,
  not,
  reference,
  someExpression,
} from '../expression.ts';
import { type Branch, outputColumns, type Plan, type PlanContext, type PlanOf } from '../logical.ts';
import { canFail, isHarmless, isJoinKey } from '../rules/properties.ts';
import { planRule } from '../rules/rule.ts';
import { withoutRightJoin } from '../rules/simplify-outer-joins.ts';
import {
  expressionsOf,
  mapExpressions,
  outputIds,
  rewritePlan,
  rewriteWithSubqueries,
  subqueriesIn,
  usesAny,
  usesOnly,
} from '../transform.ts';
import { extend, filter, freshColumn, join } from '../transform-build.ts';
import { copyBranch } from '../transform-copy.ts';
import { valuesAsProjections } from './equivalents.ts';
import { Membership } from './membership.ts';
import { OuterRows } from './outer-rows.ts';
import { usesColumns } from './pull-up.ts';
import { scalarValue } from './scalar.ts';

type Join = PlanOf<'join'>;

export const hasSubquery = (expression: Expression): boolean =>
  someExpression(expression, ({ kind }) => kind === 'subquery');

/** Replaces each subquery by columns that it joins to the rows. With `nullIsFalse`, only being true matters. */
function lower(expression: Expression, rows: OuterRows, nullIsFalse = false): Expression {
  if (!hasSubquery(expression)) return expression;
  const { kind, args } = expression;
  const isCondition = (index: number) =>
    kind === 'case' ? index % 2 === 0 && index < args.length - 1 : nullIsFalse && (kind === 'and' || kind === 'or');
  const lowered = { ...expression, args: args.map((argument, index) => lower(argument, rows, isCondition(index))) };
  if (lowered.kind !== 'subquery') return lowered;
  if (lowered.form === 'scalar') return scalarValue(rows, lowered.plan, reference(lowered.outputs[0]));
  return new Membership(rows, lowered).value(nullIsFalse);
}

function requireTrue(predicate: Expression, rows: OuterRows): void {
  const tested = predicate.kind === 'not' ? predicate.args[0] : predicate;
  if (tested.kind !== 'subquery' || tested.form === 'scalar') {
    rows.filter(lower(predicate, rows, true));
    return;
  }
  const membership = new Membership(rows, { ...tested, args: mapArguments(tested, (part) => lower(part, rows)).args });
  if (tested === predicate) membership.requireTrue();
  else membership.requireFalse();
}

/** The plain predicates go first, so that a domain is taken from joined and filtered rows. */
function lowerFilter(input: Plan, predicate: Expression, context: PlanContext): Plan {
  const parts = conjuncts(predicate);
  const first = parts.findIndex(hasSubquery);
  const goesFirst = (part: Expression, index: number) =>
    !hasSubquery(part) && (index < first || !canFail(part) || isJoinKey(part));
  const rows = new OuterRows(filter(input, parts.filter(goesFirst)), context);
  for (const [index, part] of parts.entries()) if (!goesFirst(part, index)) requireTrue(part, rows);
  return rows.plan;
}

function lowerLateral({ type, left, right, condition, nearest }: Join, context: PlanContext): Plan {
  const rows = new OuterRows(left, context);
  if (nearest || type === 'full' || type.startsWith('right')) {
    throw new MorselError('UNSUPPORTED', 'A lateral join must be an inner or a left join, and cannot be ASOF.');
  }
  const hasOneRow = (plan: Plan): boolean =>
    plan.kind === 'project' ? hasOneRow(plan.input) : plan.kind === 'aggregate' && plan.keys.length === 0;
  if (type === 'inner' || (type === 'left' && isTrue(condition) && hasOneRow(right))) {
    rows.apply(right);
    return lowerFilter(rows.plan, condition, context);
  }
  rows.join(type, rows.lookUp(lowerFilter(right, condition, context)));
  return rows.plan;
}

/** A full join is the left join, and then the right rows that have no match. */
function fullJoinAsUnion(plan: Join, context: PlanContext): Plan {
  const columns = outputColumns(plan);
  const copyWith = (changed: Plan): Branch => copyBranch({ plan: changed, sources: columns }, context);
  const matches = filter(plan.left, [plan.condition]);
  const exists: Expression = { kind: 'subquery', form: 'exists', plan: matches, outputs: [], type: BOOLEAN, args: [] };
  const padding = outputColumns(plan.left).map((column) => ({
    column: freshColumn(column, context),
    expression: constant(column.type, null),
  }));
  const unmatched = extend(filter(plan.right, [not(exists)]), padding);
  const sources = [...padding.map(({ column }) => column), ...outputColumns(plan.right)];
  const branches = [copyWith({ ...plan, type: 'left' }), copyBranch({ plan: unmatched, sources }, context)];
  return unnest({ kind: 'union', columns, branches }, context);
}

function lowerJoin(plan: Join, context: PlanContext): Plan {
  if (plan.type === 'inner' && !plan.nearest) {
    return lowerFilter(join('inner', plan.left, plan.right), plan.condition, context);
  }
  const [leftIds, rightIds] = [outputIds(plan.left), outputIds(plan.right)];
  const uses = (expression: Expression, ids: ReadonlySet<number>) =>
    usesAny(expression, ids) || subqueriesIn(expression).some((subquery) => usesColumns(subquery.plan, ids));
  if (
    expressionsOf(plan)
      .flatMap(subqueriesIn)
      .some((part) => uses(part, leftIds) && uses(part, rightIds))
  ) {
    return plan.type === 'full' ? fullJoinAsUnion(plan, context) : lowerLateral(plan, context);
  }
  const [left, right] = [new OuterRows(plan.left, context), new OuterRows(plan.right, context)];
  const onItsSide = (part: Expression): Expression =>
    part.kind === 'subquery' ? lower(part, uses(part, rightIds) ? right : left) : mapArguments(part, onItsSide);
  return { ...(mapExpressions(plan, onItsSide) as Join), left: left.plan, right: right.plan };
}

/** Its inputs and the plans of its subqueries have no subqueries left. */
function lowerNode(plan: Plan, context: PlanContext): Plan {
  if (plan.kind === 'join' && plan.lateral) {
    const isCorrelated = usesColumns(plan.right, outputIds(plan.left));
    return isCorrelated
      ? lowerLateral(plan, context)
      : lowerNode(withoutRightJoin({ ...plan, lateral: false }), context);
  }
  if (!expressionsOf(plan).some(hasSubquery)) return plan;
  if (plan.kind === 'join') return lowerJoin(plan, context);
  if (plan.kind === 'filter') return lowerFilter(plan.input, plan.predicate, context);
  if (plan.kind === 'values')
    return rewritePlan(valuesAsProjections(plan, context), (node) => lowerNode(node, context));
  if (!('input' in plan)) return plan;
  const rows = new OuterRows(plan.input, context);
  return { ...(mapExpressions(plan, (expression) => lower(expression, rows)) as typeof plan), input: rows.plan };
}

/** Gives the left side of a lateral join the predicates on it, before a domain is taken from its rows. */
function filterBeforeLateral(plan: Plan): Plan {
  if (plan.kind !== 'filter' || plan.input.kind !== 'join' || !plan.input.lateral) return plan;
  const ids = outputIds(plan.input.left);
  const moves = (part: Expression) => !hasSubquery(part) && usesOnly(part, ids) && isHarmless(part);
  const parts = conjuncts(plan.predicate);
  const left = filterBeforeLateral(filter(plan.input.left, parts.filter(moves)));
  return filter({ ...plan.input, left }, [and(parts.filter((part) => !moves(part)))]);
}

const unnest = (plan: Plan, context: PlanContext): Plan =>
  rewriteWithSubqueries(plan, (node) => lowerNode(node, context));

/**
 * Turns subqueries and lateral joins into plain joins, innermost first. To the subquery in hand, the columns of queries
 * further out are constants, until their own turn comes.
 */
export const unnestSubqueries = planRule(
  { name: 'unnestSubqueries', lowering: true, needs: ['subquery'] },
  (plan, context) => unnest(rewriteWithSubqueries(plan, filterBeforeLateral), context),
);
