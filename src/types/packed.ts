import type { Builder } from '../bytecode/builder.ts';
import { operationOf, type Register } from '../bytecode/graph.ts';
import { FULL_RANGE, type Machine } from '../bytecode/machine.ts';
import { internal } from '../errors.ts';
import { layoutOf } from './compare.ts';
import { entryOf, type Field, listOf, machineType, type SqlType } from './sql-type.ts';
import type { Value } from './value.ts';

const PACK = 'packed.pack';
const COUNTS = { min: 0n, max: FULL_RANGE.i32.max };

/** The type of a list's elements, or of a map's entries. An untyped NULL is taken as a list of such. */
export function elementType(type: SqlType): SqlType {
  if (type.id === 'LIST') return type.element;
  if (type.id === 'MAP') return entryOf(type);
  return type.id === 'NULL' ? type : internal(`${type.id} has no elements`);
}

export const fieldsOf = (type: SqlType): readonly Field[] =>
  type.id === 'STRUCT' ? type.fields : internal(`${type.id} has no fields`);

function isUniform(register: Register): boolean {
  const { definition } = register;
  if (definition.kind === 'alias') return isUniform(definition.of);
  const opcode = operationOf(register)?.opcode;
  if (opcode === 'convert') return operationOf(register)?.operands.every(isUniform) ?? false;
  return opcode === 'constant' || opcode === 'argument';
}

function pack(b: Builder, parts: readonly Value[], type: Machine): Register {
  if (parts.length === 0) return b.zero('str');
  const inputs = parts.flatMap(({ data, valid }) => [data, valid]);
  return b.call(PACK, inputs, 'str', { type, uniform: inputs.every(isUniform) });
}

export const packList = (b: Builder, elements: readonly Value[]): Register =>
  pack(b, elements, elements[0]?.data.type ?? 'str');

export const packStruct = (b: Builder, fields: readonly Value[]): Register => pack(b, fields, 'str');

/** The parts of a value that was packed in this pipeline, which need not be read back. */
function knownParts({ definition }: Register): Omit<Value, 'type'>[] | undefined {
  if (definition.kind !== 'output' || definition.call.routine !== PACK) return undefined;
  const { inputs } = definition.call;
  return Array.from({ length: inputs.length / 2 }, (_, at) => ({ data: inputs[2 * at], valid: inputs[2 * at + 1] }));
}

/** The number of elements, as an `i64`. */
export function elementCount(b: Builder, list: Register): Register {
  return b.convert(b.assume(b.call('packed.count', [list], 'i32'), COUNTS), 'i64');
}

/** The number of elements that are not NULL, as an `i64`. */
export const validCount = (b: Builder, list: Register): Register =>
  b.assume(b.call('list.count_valid', [list], 'i64'), COUNTS);

function readPart(b: Builder, packed: Register, place: Register, type: SqlType, storedAs: Machine): Value {
  const [data, valid] = b.callMany('packed.element', {
    inputs: [packed, place],
    outputs: [machineType(type), 'bool'],
    options: { type: storedAs },
    stableText: !packed.transient,
  });
  return { type, data, valid };
}

/** The element at an `i64` place from 0, or from the end where that is negative. NULL where there is none. */
export const elementAt = (b: Builder, list: Register, place: Register, type: SqlType): Value =>
  readPart(b, list, place, type, machineType(type));

/** A field of a struct that is not NULL. */
export function fieldAt(b: Builder, struct: Value, place: number): Value {
  const { type } = fieldsOf(struct.type)[place];
  const known = knownParts(struct.data)?.[place];
  return known ? { ...known, type } : readPart(b, struct.data, b.constant('i64', place), type, 'str');
}

/** The elements pass through the pipeline as rows of their own, so `visit` may use any code that works on rows. */
function rebuild(b: Builder, list: Value, visit: (element: Value) => [result: Value, isKept: Register]): Register {
  const type = elementType(list.type);
  const { guard } = b;
  b.guard = b.true;
  const [data, valid, present, last] = b.reshape('packed.spread', {
    inputs: [list.data, guard],
    outputs: [machineType(type), 'bool', 'bool', 'bool'],
  }).outputs;
  const [result, isKept] = b.under(present, () => visit({ type, data, valid }));
  const inputs = [result.data, result.valid, b.and(present, isKept), last];
  const [gathered] = b.reshape('packed.gather', { inputs, outputs: ['str'], once: true }).outputs;
  b.guard = guard;
  return gathered;
}

/** Transforms each element of a list, or entry of a map. */
export function mapElements(b: Builder, list: Value, transform: (element: Value) => Value): Register {
  const known = knownParts(list.data)?.map((part) => transform({ ...part, type: elementType(list.type) }));
  return known ? packList(b, known) : rebuild(b, list, (element) => [transform(element), b.true]);
}

export const filterElements = (b: Builder, list: Value, test: (element: Value) => Value): Register =>
  rebuild(b, list, (element) => {
    const { data, valid } = test(element);
    return [element, b.and(valid, data)];
  });

/** Joins a list of texts, and skips its NULLs. */
export function joinTexts(b: Builder, list: Register, separator: Register, open = '', close = ''): Register {
  return b.call('list.join', [list, separator], 'str', { open, close });
}

export const concatenate = (b: Builder, parts: readonly (Register | string)[]): Register =>
  b.call(
    'text.concat',
    parts.map((part) => (typeof part === 'string' ? b.text(part) : part)),
    'str',
  );

/** The list of a map's keys, or of its values. */
export function mapSide(b: Builder, map: Omit<Value, 'valid'>, side: 'key' | 'value'): Value {
  const field = side === 'key' ? 0 : 1;
  const { type } = fieldsOf(elementType(map.type))[field];
  const data = b.call('list.field', [map.data], 'str', { field, type: machineType(type) });
  return { type: listOf(type), data, valid: b.true };
}

export function zipLists(b: Builder, keys: Value, values: Value): Register {
  const [first, second] = [keys, values].map(({ type }) => machineType(elementType(type)));
  return b.call('list.zip', [keys.data, values.data], 'str', { first, second });
}

export const distinctElements = (b: Builder, list: Value): Register =>
  b.call('list.distinct', [list.data], 'str', { layout: layoutOf(elementType(list.type)) });

/** Whether a list has a NULL or a repeat, and so cannot be the keys of a map. */
export const areBadKeys = (b: Builder, keys: Value): Register =>
  b.notEqual(elementCount(b, distinctElements(b, keys)), elementCount(b, keys.data));

export const BAD_KEYS = 'The keys of a map must be unique, and none may be NULL';

/** The elements of a list at `i64` ranks from 0, among those that are not NULL. Without any, they are zeros. */
export function elementsAtRanks(b: Builder, list: Value, ranks: readonly Register[]): readonly Register[] {
  const type = elementType(list.type);
  return b.callMany('list.select', {
    inputs: [list.data, ...ranks],
    outputs: ranks.map(() => machineType(type)),
    options: { layout: layoutOf(type) },
  });
}

export function sortElements(
  b: Builder,
  list: Value,
  order: { descending: boolean; nullsFirst?: boolean; limit?: bigint },
): Register {
  return b.call('list.sort', [list.data], 'str', { ...order, layout: layoutOf(elementType(list.type)) });
}
