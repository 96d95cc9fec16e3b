import { canCast } from '../../types/coercion.ts';
import { DATE, machineType, type SqlType, TIMESTAMP, TIMESTAMPTZ } from '../../types/sql-type.ts';
import { type Argument, type CallContext, VariesByRow } from '../binding.ts';
import type { FixedOverload, GenericOverload, Lowering, ScalarBody } from '../define.ts';
import { describeOverload } from '../overloads.ts';
import { requireZone } from './zone.ts';

export type TimeOverload = FixedOverload<{ readonly lower: Lowering }>;

export const DATED_TYPES: readonly SqlType[] = [DATE, TIMESTAMP, TIMESTAMPTZ];

/** The same with its two parameters swapped. */
export const commuted = ({ takes, returns, lower }: TimeOverload): TimeOverload => ({
  takes: Object.fromEntries(Object.entries(takes).reverse()),
  returns,
  lower: (b, [left, right], call) => lower(b, [right, left], call),
});

/** Whether the arguments become the parameters with no CAST. */
export const accepts = (parameters: readonly SqlType[], args: readonly Argument[]): boolean =>
  args.length === parameters.length &&
  args.every(({ literal, type }, at) => literal === 'string' || canCast(type, parameters[at], 'implicit'));

/** A call whose constant is NULL. */
const giveNull: Lowering = (b, _args, { returns }) => ({ data: b.zero(machineType(returns)), valid: b.false });

/** An overload whose code depends on the text in one of its parameters. The binder makes a call for each text. */
export function withConstant(
  parameter: string,
  shape: Pick<TimeOverload, 'takes' | 'returns'>,
  specialize: (text: string, context: CallContext) => { readonly lower: Lowering; readonly returns?: SqlType },
): GenericOverload<ScalarBody> {
  const parameters = Object.values(shape.takes);
  const place = Object.keys(shape.takes).indexOf(parameter);
  return {
    signature: describeOverload(shape),
    resolve(args, context) {
      if (!accepts(parameters, args)) return undefined;
      const text = args[place].type.id === 'NULL' ? null : args[place].constant();
      const { returns } = shape;
      if (text === undefined)
        return {
          parameters,
          returns,
          lower: giveNull,
          refusal: new VariesByRow(parameter, place, returns, context.span),
        };
      if (text !== null && parameter === 'zone') requireZone(String(text), context.span);
      const body = text === null ? { lower: giveNull } : specialize(String(text), context);
      return { parameters, returns, ...body };
    },
  };
}
