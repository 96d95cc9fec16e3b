import { MorselError } from '../../errors.ts';
import { commonType } from '../../types/coercion.ts';
import { elementType } from '../../types/packed.ts';
import { listOf, type SqlType, typeName } from '../../types/sql-type.ts';
import type { Argument, CallContext } from '../binding.ts';
import type { GenericOverload, ScalarBody } from '../define.ts';

export const isList = ({ type }: Argument): boolean => type.id === 'LIST' || type.id === 'NULL';

/** An element of a list argument, for `commonType`. */
export const elementOf = ({ type }: Argument): Argument => ({ type: elementType(type), constant: () => undefined });

export function refuse(message: string, { span }: CallContext): never {
  throw new MorselError('BIND', message, { span });
}

/** The text of an argument that must be the same in every row. */
export function constantText(argument: Argument, what: string, context: CallContext): string | null {
  const known = argument.constant();
  if (known === undefined) return refuse(`${what} must be a constant.`, context);
  if (known === null) return null;
  return known instanceof Uint8Array ? Buffer.from(known).toString() : String(known);
}

export const isText = ({ type }: Argument): boolean => type.id === 'VARCHAR' || type.id === 'NULL';

/** The type of a list that holds all the items. */
export function combinedType(items: readonly Argument[], context: CallContext): SqlType {
  const type = commonType(items, 'combine');
  if (type) return type;
  const names = [...new Set(items.map((item) => typeName(item.type)))];
  return refuse(`A list cannot hold ${names.join(' and ')} together. Cast them to one type.`, context);
}

/** An overload for a list of any type, and further parameters of fixed types. */
export function onList(
  signature: string,
  more: readonly SqlType[],
  resolve: (element: SqlType) => (ScalarBody & { returns: SqlType; element?: SqlType }) | undefined,
): GenericOverload<ScalarBody> {
  return {
    signature,
    resolve(args) {
      if (args.length !== more.length + 1 || !isList(args[0])) return undefined;
      const element = elementType(args[0].type);
      const body = resolve(element);
      return body && { ...body, parameters: [listOf(body.element ?? element), ...more] };
    },
  };
}
