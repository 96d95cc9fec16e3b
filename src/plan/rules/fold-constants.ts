import type { Datum } from '../../bytecode/program.ts';
import { type ErrorCode, MorselError } from '../../errors.ts';
import { typeName } from '../../types/sql-type.ts';
import { constant, type Expression, expressionKey, mapArguments, reference } from '../expression.ts';
import type { Plan, PlanContext } from '../logical.ts';
import { groupBy, mapExpressions, rewritePlan, update, withoutRepeats } from '../transform.ts';
import { assign, project, singleRow } from '../transform-build.ts';
import { planRule } from './rule.ts';

function isConstant(expression: Expression): boolean {
  const { kind } = expression;
  if (kind === 'column' || kind === 'parameter' || kind === 'subquery') return false;
  return !(expression.kind === 'call' && expression.binding.varies) && expression.args.every(isConstant);
}

const isCastOfConstant = ({ kind, args }: Expression) => kind === 'cast' && args[0].kind === 'constant';

/** From here on, casts of one kind are cheaper as rows than as code. */
const MANY_CASTS = 16;
/** Each takes a vector of the frame. */
const MOST_IN_RUN = 1000;

/** Changes the largest parts that could be constants and are not yet. Each item of VALUES runs once in any case. */
function mapFoldable(plan: Plan, change: (expression: Expression) => Expression): Plan {
  const visit = (part: Expression): Expression => {
    if (part.kind === 'constant') return part;
    if (isConstant(part)) return change(part);
    const changed = mapArguments(part, visit);
    return changed.kind === 'subquery' ? update(changed, { plan: mapFoldable(changed.plan, change) }) : changed;
  };
  const visitCell = (cell: Expression) => (isCastOfConstant(cell) ? change(cell) : cell);
  return rewritePlan(plan, (node) => {
    if (node.kind !== 'values') return mapExpressions(node, visit);
    return node.rows.length < MANY_CASTS ? node : mapExpressions(node, visitCell);
  });
}

type Computation = (expressions: readonly Expression[], context: PlanContext) => Datum[];

const asColumns: Computation = (expressions, context) => {
  const outputs = expressions.map((expression) => assign(expression, 'constant', context));
  return context.run({ plan: project(singleRow(), outputs), sources: outputs.map(({ column }) => column) })[0];
};

/** For casts that differ only in their constants. */
const asRows: Computation = (casts, context) => {
  const operand = context.newColumn('constant', casts[0].args[0].type);
  const output = assign({ ...casts[0], args: [reference(operand)] }, 'constant', context);
  const plan = project({ kind: 'values', columns: [operand], rows: casts.map(({ args }) => args) }, [output]);
  return context.run({ plan, sources: [output.column] }).map(([value]) => value);
};

/** What casts must share to be computed as rows. */
function kindOfCast(expression: Expression): string | undefined {
  if (expression.kind !== 'cast' || !isCastOfConstant(expression)) return undefined;
  const { args, type, orNull, settings } = expression;
  return `${typeName(args[0].type)} ${typeName(type)} ${orNull} ${settings.timeZone}`;
}

/** One run serves them all, unless one fails: then each half is tried. */
function evaluate(
  compute: Computation,
  expressions: readonly Expression[],
  context: PlanContext,
  results: Map<string, Expression>,
): void {
  try {
    const row = compute(expressions, context);
    for (const [index, part] of expressions.entries())
      results.set(expressionKey(part), constant(part.type, row[index]));
  } catch (error) {
    if (!isDataError(error)) throw error;
    if (expressions.length === 1) return;
    const half = expressions.length >> 1;
    evaluate(compute, expressions.slice(0, half), context, results);
    evaluate(compute, expressions.slice(half), context, results);
  }
}

const NOT_FROM_DATA: ReadonlySet<ErrorCode> = new Set(['INTERNAL', 'TIMEOUT', 'CANCELLED']);

/** Whether an error comes from the values that an expression met, which the query itself may never meet. */
export const isDataError = (error: unknown): boolean => error instanceof MorselError && !NOT_FROM_DATA.has(error.code);

/**
 * Safe because the interpreter computes the values, as it would in the query. An expression that fails is left, since
 * no row may reach it: `CASE WHEN x > 0 THEN 1 // 0 END`.
 */
export const foldConstants = planRule({ name: 'foldConstants' }, (plan, context) => {
  const found: Expression[] = [];
  mapFoldable(plan, (expression) => {
    found.push(expression);
    return expression;
  });
  if (found.length === 0) return plan;
  const results = new Map<string, Expression>();
  const kinds = [...groupBy(withoutRepeats(found), found.length < MANY_CASTS ? () => undefined : kindOfCast)];
  const others = kinds.flatMap(([kind, expressions]) => {
    if (kind === undefined || expressions.length < MANY_CASTS) return expressions;
    evaluate(asRows, expressions, context, results);
    return [];
  });
  for (let first = 0; first < others.length; first += MOST_IN_RUN)
    evaluate(asColumns, others.slice(first, first + MOST_IN_RUN), context, results);
  return mapFoldable(plan, (expression) => results.get(expressionKey(expression)) ?? expression);
});
