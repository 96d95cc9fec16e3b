import { MorselError, type Span } from '../../errors.ts';
import type { VariesByRow } from '../../functions/binding.ts';
import { isNumeric, sameType, typeName, VARCHAR } from '../../types/sql-type.ts';
import {
  columnsIn,
  compare,
  constant,
  type Expression,
  isNull,
  mapArguments,
  not,
  someExpression,
  staysInPlace,
} from '../expression.ts';
import { binderOf, type Clause, unsupported } from './clause.ts';
import { visibleTables } from './columns.ts';
import { assign, concatenate, ONE_ROW, project } from './plans.ts';
import { distinctTexts } from './probe.ts';
import { call, cast, checked, choose } from './typing.ts';

/** More than there are time zones. */
const MOST_VALUES = 1000;

const hasSubquery = (expression: Expression) => someExpression(expression, ({ kind }) => kind === 'subquery');

const withNulls = (part: Expression): Expression =>
  part.kind === 'column' ? constant(part.type, null) : mapArguments(part, withNulls);

/** A call whose date part, format or zone varies becomes a CASE over the texts that its table holds. */
export function callForEachValue(
  clause: Clause,
  name: string,
  operands: readonly Expression[],
  refusal: VariesByRow,
  span: Span,
): Expression {
  const binder = binderOf(clause);
  const { parameter, place, returns } = refusal;
  const text = operands[place];
  const ids = [...columnsIn(text)];
  const plan = visibleTables(clause).find(({ readIds }) => ids.every((id) => readIds.has(id)))?.plan;
  if (!plan || operands.some((operand) => staysInPlace(operand) || hasSubquery(operand))) throw refusal;
  // An outer join may add a row of NULLs.
  const branches = [project(plan, [assign(binder, text)]), project(ONE_ROW, [assign(binder, withNulls(text))])];
  const values = distinctTexts(
    binder,
    concatenate(binder, branches),
    MOST_VALUES,
    `A ${parameter} from a column`,
    span,
  );
  const nothing = constant(returns, null);
  const failing = (error: Pick<MorselError, 'code' | 'message'>) =>
    checked(binder, nothing, not(isNull(text)), { code: error.code, message: error.message, span });
  const arms = values.flatMap((value) => {
    if (value === null) return [];
    const fixed = constant(VARCHAR, value);
    const isThat = compare('=', text, fixed);
    try {
      const result = call(binder, name, operands.with(place, fixed), span);
      if (isNumeric(returns) || sameType(result.type, returns)) return [isThat, cast(binder, result, returns, span)];
      throw unsupported(`The ${parameter} '${value}' gives ${typeName(result.type)}, and so must be a constant.`);
    } catch (error) {
      // A filter may keep the rows with a bad text from the call.
      if (error instanceof MorselError) return [isThat, failing(error)];
      throw error;
    }
  });
  const otherwise = failing({
    code: 'INPUT',
    message: `A new ${parameter} came in while the query was planned. Run it again.`,
  });
  return arms.length > 0 ? choose(...arms, otherwise) : otherwise;
}
