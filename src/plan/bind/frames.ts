import { bindError } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import {
  BIGINT,
  HUGEINT,
  INTERVAL,
  isFloating,
  isIntegral,
  isNumeric,
  type SqlType,
  typeName,
} from '../../types/sql-type.ts';
import { compare, constant, type Expression, isNull, or } from '../expression.ts';
import type { Frame, FrameBound, SortKey } from '../logical.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { repeatable } from './expression.ts';
import { call, cast, checked, unify } from './typing.ts';

const EXCLUSIONS = { noOthers: 'none', currentRow: 'current', group: 'group', ties: 'ties' } as const;
const BAD_OFFSET = 'The offset of a window frame cannot be negative or NULL.';

/** `typeOf` gives the type that the frame measures in, for the type that was written. */
function bindOffset(clause: Clause, node: ast.Expression, typeOf: (written: SqlType) => SqlType): Expression {
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const written = repeatable(clause, node);
  const copy = () => {
    const value = written();
    return cast(binder, value, typeOf(value.type), span);
  };
  const offset = copy();
  const { type } = offset;
  if (!isNumeric(type) && type.id !== 'INTERVAL') {
    throw bindError(`The offset of a window frame must be a number or an interval, not ${typeName(type)}.`, node.span);
  }
  const isInvalid = () => or([isNull(copy()), compare('<', copy(), constant(type, isFloating(type) ? 0 : 0n))]);
  const value = binder.constantOf(offset);
  if (value === undefined) return checked(binder, offset, isInvalid(), { code: 'INPUT', message: BAD_OFFSET, span });
  if (isNumeric(type) ? value === null || Number(value) < 0 : binder.constantOf(isInvalid())) {
    throw bindError(BAD_OFFSET, node.span);
  }
  return constant(type, value);
}

function plainBound(bound: ast.FrameBound): FrameBound {
  return { kind: bound.kind === 'currentRow' ? 'current' : 'unbounded' };
}

/** The frame, and the window's order. A RANGE frame may widen the order's key to the type of its bounds. */
export function bindFrame(
  clause: Clause,
  window: ast.WindowSpecification,
  written: ast.WindowFrame,
  orderBy: readonly SortKey[],
): { readonly frame: Frame; readonly orderBy: readonly SortKey[] } {
  const { unit } = written;
  const exclude = EXCLUSIONS[written.exclude];
  const bounds = [written.start, written.end];
  if (unit !== 'range' || !bounds.some((bound) => 'offset' in bound)) {
    const [start, end] = bounds.map((bound) =>
      'offset' in bound
        ? { kind: bound.kind, value: bindOffset(clause, bound.offset, () => BIGINT) }
        : plainBound(bound),
    );
    return { frame: { unit, start, end, exclude }, orderBy };
  }
  if (orderBy.length !== 1)
    throw bindError('A RANGE frame with an offset needs exactly one ORDER BY key.', written.span);
  const binder = binderOf(clause);
  const span = spanOf(clause, written);
  const [order] = orderBy;
  const key = repeatable(clause, window.orderBy[0].expression);
  const keyType = order.expression.type;
  const distanceType = (type: SqlType): SqlType => {
    if (type.id !== 'VARCHAR' && type.id !== 'NULL') return type;
    return isNumeric(keyType) ? keyType : INTERVAL;
  };
  const values = bounds.map((bound) => {
    if (!('offset' in bound)) return order.expression;
    const offset = bindOffset(clause, bound.offset, distanceType);
    const operator = (bound.kind === 'preceding') === order.descending ? '+' : '-';
    return call(binder, operator, [widened(clause, key(), offset), offset], span);
  });
  const [expression, ...limits] = unify(binder, [order.expression, ...values], 'combine', 'A RANGE frame', span);
  const [start, end] = bounds.map((bound, at) =>
    'offset' in bound ? { kind: bound.kind, value: limits[at] } : plainBound(bound),
  );
  return { frame: { unit, start, end, exclude }, orderBy: [{ ...order, expression }] };
}

/** A bound may lie outside the type of its key, as 0 - 1 does for an unsigned one. */
function widened(clause: Clause, key: Expression, offset: Expression): Expression {
  if (!isIntegral(key.type) || !isIntegral(offset.type) || key.type.id === 'BIGINT') return key;
  const isLarge = key.type.id === 'UBIGINT' || key.type.id === 'HUGEINT';
  return cast(binderOf(clause), key, isLarge ? HUGEINT : BIGINT);
}
