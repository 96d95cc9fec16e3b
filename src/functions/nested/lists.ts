import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { commonType } from '../../types/coercion.ts';
import { layoutOf } from '../../types/compare.ts';
import { elementAt, elementCount, elementType, joinTexts, packList, validCount } from '../../types/packed.ts';
import { BIGINT, BOOLEAN, INTEGER, listOf, machineType, type SqlType, VARCHAR } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { Argument, CallContext } from '../binding.ts';
import { type Example, type GenericOverload, routine, type ScalarBody, scalar } from '../define.ts';
import { combinedType, elementOf, isList, onList } from './overloads.ts';

/** The place from 1 of the first element that is not distinct from the value, or 0, as an `i32`. */
export const findElement = (
  b: Builder,
  list: Register,
  { type, data, valid }: Value,
  within?: { field: number },
): Register => b.call('list.find', [list, data, valid], 'i32', { ...within, layout: layoutOf(type) });

function searching(result: string, returns: SqlType, body: ScalarBody): GenericOverload<ScalarBody> {
  return {
    signature: `(list T[], value T) → ${result}`,
    resolve(args) {
      const type = args.length === 2 && isList(args[0]) && commonType([elementOf(args[0]), args[1]], 'compare');
      return type ? { parameters: [listOf(type), type], returns, ...body } : undefined;
    },
  };
}

const containing = searching('BOOLEAN', BOOLEAN, {
  lower: (b, [list], { values }) => b.notEqual(findElement(b, list, { ...values[1], valid: b.true }), 0),
});

const measuring = onList('(list T[]) → BIGINT', [], () => ({
  returns: BIGINT,
  lower: (b, [list]) => elementCount(b, list),
}));

const extracting = onList('(list T[], index BIGINT) → T', [BIGINT], (element) => ({
  returns: element,
  lower(b, [list, index]) {
    const { data, valid } = elementAt(b, list, b.select(b.greater(index, 0), b.subtract(index, 1), index), element);
    return { data, valid: b.and(valid, b.notEqual(index, 0)) };
  },
}));

const concatLists = (b: Builder, lists: readonly Register[], type: SqlType): Register =>
  b.call('list.concat', lists, 'str', { type: machineType(elementType(type)) });

const orEmpty = (b: Builder, { data, valid }: Value): Register => b.select(valid, data, b.zero('str'));

function commonList(args: readonly Argument[], context: CallContext) {
  if (!args.some(({ type }) => type.id === 'LIST')) return undefined;
  if (!args.every((argument) => isList(argument) || argument.literal === 'string')) return undefined;
  const returns = combinedType(args, context);
  return { parameters: args.map(() => returns), returns };
}

const concatenating: GenericOverload<ScalarBody> = {
  signature: '(list T[], ...) → T[]',
  resolve(args, context) {
    const types = commonList(args, context);
    if (!types) return undefined;
    return {
      ...types,
      lowerNullable(b, values) {
        const lists = values.map((list) => orEmpty(b, list));
        return concatLists(b, lists, types.returns);
      },
    };
  },
};

const adding = (name: string, end: 'start' | 'end', aliases: readonly string[], example: Example) =>
  scalar(name, {
    doc: `The list with one more element at its ${end}. A NULL list counts as empty.`,
    aliases,
    examples: [example],
    signature: end === 'end' ? '(list T[], value T) → T[]' : '(value T, list T[]) → T[]',
    resolve(args, context) {
      const listAt = end === 'end' ? 0 : 1;
      if (args.length !== 2 || !isList(args[listAt])) return undefined;
      const type = combinedType([elementOf(args[listAt]), args[1 - listAt]], context);
      return {
        parameters: args.map((_, at) => (at === listAt ? listOf(type) : type)),
        returns: listOf(type),
        lowerNullable(b, values, { returns }) {
          const lists = values.map((value, at) => (at === listAt ? orEmpty(b, value) : packList(b, [value])));
          return concatLists(b, lists, returns);
        },
      };
    },
  });

export const lists = [
  scalar('list_value', {
    doc: 'A list of the values, also written `[a, b]`.',
    aliases: ['list_pack'],
    examples: [
      ['[1, 2.5, NULL]', '[1.0, 2.5, NULL]'],
      ["list_value('a', 'b, c')", "[a, 'b, c']"],
    ],
    signature: '(value T, ...) → T[]',
    resolve(args, context) {
      const type = combinedType(args, context);
      return { parameters: args.map(() => type), returns: listOf(type), lowerNullable: packList };
    },
  }),
  scalar('list_extract', {
    total: true,
    doc: 'The element at an index from 1, or from the end if negative. NULL where there is none.',
    aliases: ['list_element', 'array_extract'],
    examples: [
      ['[4, 5, 6][-1]', '6'],
      ['list_extract([4, 5, 6], 0)', null],
    ],
    ...extracting,
  }),
  scalar('array_length', {
    doc: 'The number of elements.',
    aliases: ['len', 'length'],
    examples: [['len([1, NULL])', '2']],
    ...measuring,
  }),
  scalar('list_contains', {
    total: true,
    doc: 'Whether an element equals the value.',
    aliases: ['list_has', 'array_contains', 'array_has', 'contains'],
    examples: [['list_contains([1, NULL], 2)', 'false']],
    ...containing,
  }),
  scalar('list_position', {
    doc: 'The index from 1 of the first element that is not distinct from the value, or NULL.',
    aliases: ['list_indexof', 'array_position', 'array_indexof'],
    examples: [['list_position([7, NULL], NULL)', '2']],
    ...searching('INTEGER', INTEGER, {
      lowerNullable(b, [list, value]) {
        const data = b.under(list.valid, () => findElement(b, list.data, value));
        return { data, valid: b.and(list.valid, b.notEqual(data, 0)) };
      },
    }),
  }),
  scalar('list_concat', {
    doc: 'Joins lists, and skips those that are NULL.',
    aliases: ['list_cat', 'array_concat', 'array_cat', 'concat'],
    examples: [['list_concat([1], NULL, [2, 3])', '[1, 2, 3]']],
    ...concatenating,
  }),
  scalar('||', {
    total: true,
    doc: 'Joins two lists. NULL in either gives NULL.',
    examples: [['[1] || [2.5]', '[1.0, 2.5]']],
    signature: '(first T[], second T[]) → T[]',
    resolve(args, context) {
      const types = args.length === 2 ? commonList(args, context) : undefined;
      return types && { ...types, lower: (b, registers) => concatLists(b, registers, types.returns) };
    },
  }),
  adding('list_append', 'end', ['array_append', 'array_push_back'], ['list_append([1], 2)', '[1, 2]']),
  adding('list_prepend', 'start', ['array_prepend'], ['list_prepend(1, [2])', '[1, 2]']),
  scalar('flatten', {
    doc: 'Joins the lists within a list, and skips those that are NULL.',
    examples: [['flatten([[1], NULL, [2, NULL]])', '[1, 2, NULL]']],
    ...onList('(lists T[][]) → T[]', [], (inner) => {
      if (inner.id !== 'LIST' && inner.id !== 'NULL') return undefined;
      const returns = listOf(elementType(inner));
      return { element: returns, returns, lower: routine('list.flatten', { type: machineType(elementType(inner)) }) };
    }),
  }),
  scalar('array_to_string', {
    doc: 'Joins the elements as text with a separator, and skips NULLs. A NULL separator is a comma.',
    examples: [["array_to_string([1, NULL, 2], '-')", '1-2']],
    ...onList('(list T[], separator VARCHAR) → VARCHAR', [VARCHAR], () => ({
      element: VARCHAR,
      returns: VARCHAR,
      lowerNullable: (b, [list, separator]) =>
        b.under(list.valid, () => {
          const hasText = b.or(b.notEqual(validCount(b, list.data), 0), b.equal(elementCount(b, list.data), 0));
          const data = joinTexts(b, list.data, b.select(separator.valid, separator.data, b.text(',')));
          return { data, valid: b.and(list.valid, hasText) };
        }),
    })),
  }),
];
