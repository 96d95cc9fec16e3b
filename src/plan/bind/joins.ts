import { bindError, foldName, suggestion } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { and, columnsIn, compare, conjuncts, type Expression, MIRRORED, TRUE } from '../expression.ts';
import type { Plan } from '../logical.ts';
import { type Environment, unsupported } from './clause.ts';
import { bindCondition } from './expression.ts';
import type { From } from './from.ts';
import { mergeColumns, nameOf, type Scope } from './scope.ts';
import { coalesce, comparison, firstRepeat, unify } from './typing.ts';

type BindRight = (environment: Environment) => From;

/** The right side sees the columns of the left, and is lateral if it reads any, with or without the keyword. */
function bindRightSide(environment: Environment, left: From, bindRight: BindRight) {
  const { scope } = left;
  const { reads } = scope;
  const right = bindRight({ ...environment, outer: { environment, scope, place: 'a lateral join' } });
  return { right, lateral: scope.reads > reads };
}

export function crossJoin(environment: Environment, left: From, bindRight: BindRight): From {
  const { right, lateral } = bindRightSide(environment, left, bindRight);
  const plan: Plan = { kind: 'join', type: 'inner', left: left.plan, right: right.plan, condition: TRUE, lateral };
  return { plan, scope: left.scope.with(right.scope) };
}

export function bindJoin(environment: Environment, node: ast.Join, left: From, bindRight: BindRight): From {
  const { type, asof, span } = node;
  if (type === 'cross' || !node.condition) return crossJoin(environment, left, bindRight);
  const { right, lateral } = bindRightSide(environment, left, bindRight);
  if (lateral && (type === 'right' || type === 'full' || asof)) {
    const name = asof ? 'an ASOF' : `a ${type.toUpperCase()}`;
    throw bindError(`The right side of ${name} JOIN cannot use the columns of its left side.`, node.right.span);
  }
  if (asof && type !== 'inner' && type !== 'left') {
    throw unsupported(`ASOF ${type.toUpperCase()} JOIN is not supported. Use ASOF JOIN or ASOF LEFT JOIN.`, span);
  }
  if (node.condition.kind === 'natural') environment.binder.context.listsColumns?.();
  const scope = left.scope.with(right.scope);
  const condition =
    node.condition.kind === 'on'
      ? bindCondition({ environment, scope, place: 'the condition of a join' }, node.condition.expression)
      : bindUsing(environment, node, usingColumns(node, left.scope, right.scope), left.scope, right.scope);
  const conditions = asof ? splitNearest(condition, left.scope, right.scope, span) : { condition };
  const plan: Plan = { kind: 'join', type, left: left.plan, right: right.plan, lateral, ...conditions };
  return { plan, scope: type === 'semi' || type === 'anti' ? left.scope : scope };
}

function usingColumns({ condition, span }: ast.Join, left: Scope, right: Scope): readonly ast.Identifier[] {
  if (condition?.kind === 'using') {
    const repeated = firstRepeat(condition.columns.map(({ name }) => name));
    if (repeated !== undefined) throw bindError(`USING names "${repeated}" twice.`, span);
    return condition.columns;
  }
  const onRight = new Set(right.columns().map((column) => foldName(nameOf(column))));
  const names = left
    .columns()
    .map(nameOf)
    .filter((name) => onRight.has(foldName(name)));
  if (names.length > 0) return names.map((name) => ({ name, span }));
  throw bindError('The sides of this NATURAL JOIN have no column name in common. Use CROSS JOIN or ON.', span);
}

/** Compares the columns of each name, and makes one column of them. In ASOF, the last name is the inequality. */
function bindUsing(
  environment: Environment,
  node: ast.Join,
  names: readonly ast.Identifier[],
  left: Scope,
  right: Scope,
) {
  const { binder } = environment;
  const conditions = names.map(({ name, span: written }, at) => {
    const span = environment.origin ?? written;
    const [first, second] = [left, right].map((scope) => {
      const column = scope.find([], name, span);
      if (column) return { column, value: scope.read(column) };
      const hint = suggestion(name, scope.columns().map(nameOf));
      throw bindError(
        `The ${scope === left ? 'left' : 'right'} side of the join has no column "${name}".${hint}`,
        span,
      );
    });
    if (node.type === 'full') {
      const values = unify(binder, [first.value, second.value], 'combine', `Column "${name}" of FULL JOIN`, span);
      mergeColumns(first.column, second.column, coalesce(values));
    } else if (node.type !== 'semi' && node.type !== 'anti') {
      mergeColumns(first.column, second.column, node.type === 'right' ? second.value : first.value);
    }
    return comparison(binder, node.asof && at === names.length - 1 ? '>=' : '=', first.value, second.value, span);
  });
  return and(conditions);
}

/** Takes the one inequality between the sides out of the condition of an ASOF join. */
function splitNearest(condition: Expression, left: Scope, right: Scope, span: Span) {
  const [isLeft, isRight] = [left, right].map((side) => {
    const ids = new Set(side.tables.flatMap((table) => table.names.map((_, index) => table.column(index).id)));
    return (value: Expression) => columnsIn(value).size > 0 && [...columnsIn(value)].every((id) => ids.has(id));
  });
  const inequalities: Expression[] = [];
  const others = conjuncts(condition).filter((part) => {
    if (part.kind !== 'compare' || !['<', '<=', '>', '>='].includes(part.operator)) return true;
    const [first, second] = part.args;
    if (isLeft(first) && isRight(second)) inequalities.push(part);
    else if (isRight(first) && isLeft(second)) inequalities.push(compare(MIRRORED[part.operator], second, first));
    else return true;
    return false;
  });
  if (inequalities.length === 1) return { condition: and(others), nearest: inequalities[0] };
  throw bindError(`An ASOF JOIN needs exactly one inequality between its sides, and has ${inequalities.length}.`, span);
}
