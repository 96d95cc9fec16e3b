import { MorselError } from '../../errors.ts';
import { canCast } from '../../types/coercion.ts';
import { DATE, machineType, type SqlType, TIMESTAMP, TIMESTAMPTZ } from '../../types/sql-type.ts';
import type { Argument, CallContext } from '../binding.ts';
import type { FixedOverload, GenericOverload, Lowering, ScalarBody } from '../define.ts';
import { describeOverload } from '../overloads.ts';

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

/** An overload whose code depends on the text in one of its parameters, which must be the same in every row. */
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
      if (text === undefined) {
        const message = `A ${parameter} that differs from row to row is not supported. Use CASE with constants`;
        throw new MorselError('UNSUPPORTED', message, { span: context.span });
      }
      const body = text === null ? { lower: giveNull } : specialize(String(text), context);
      return { parameters, returns: shape.returns, ...body };
    },
  };
}
