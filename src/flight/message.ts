// Protocol Buffers messages as tables, from which both their codecs and their TypeScript types follow.
import type { Type } from 'protobufjs';
import { MorselError } from '../errors.ts';
import { protobuf } from './libraries.ts';

interface Scalars {
  string: string;
  bytes: Uint8Array;
  bool: boolean;
  int32: number;
  uint32: number;
  int64: number;
}

type FieldType = keyof Scalars | Message<unknown>;
type Fields = Readonly<Record<string, readonly [number: number, type: FieldType, rule?: 'repeated']>>;
type One<T> = T extends keyof Scalars ? Scalars[T] : ValueOf<T>;
type Shape<F extends Fields> = {
  readonly [Name in keyof F]?:
    | (F[Name][2] extends 'repeated' ? readonly One<F[Name][1]>[] : One<F[Name][1]>)
    | undefined;
};

export interface Message<Value> {
  encode(value: Value): Uint8Array;
  /** A field that was not sent is undefined. Bytes are views of the input. */
  decode(bytes: Uint8Array): Value;
  readonly fields: Fields;
}

export type ValueOf<M> = M extends Message<infer Value> ? Value : never;

/** The second edition tells an empty text from an absent one, and reads all that the third writes. */
function descriptionOf(fields: Fields): object {
  const described: Record<string, object> = {};
  const nested: Record<string, object> = {};
  for (const [name, [id, type, rule]] of Object.entries(fields)) {
    if (typeof type !== 'string') nested[`Field${id}`] = descriptionOf(type.fields);
    described[name] = { id, rule, type: typeof type === 'string' ? type : `Field${id}` };
  }
  return { edition: 'proto2', fields: described, nested };
}

export function message<const F extends Fields>(fields: F): Message<Shape<F>> {
  let compiled: Type | undefined;
  const type = () => {
    compiled ??= protobuf()
      .Root.fromJSON({ nested: { Message: descriptionOf(fields) } })
      .lookupType('Message');
    return compiled;
  };
  return {
    fields,
    encode: (value) => type().encode(value).finish(),
    decode(bytes) {
      const codec = type();
      try {
        return codec.toObject(codec.decode(bytes), { longs: Number }) as Shape<F>;
      } catch (cause) {
        throw new MorselError('INPUT', 'A Flight message is malformed.', { cause });
      }
    },
  };
}
