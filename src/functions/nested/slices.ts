import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { elementCount } from '../../types/packed.ts';
import { BIGINT, listOf, machineType, type SqlType, VARCHAR } from '../../types/sql-type.ts';
import { type ScalarBody, scalar } from '../define.ts';
import { characterCount, LENGTHS, sliceCharacters } from '../text/views.ts';
import { onList } from './overloads.ts';

/** From bounds that are inclusive, count from 1, and count from the end if negative, to a range of places from 0. */
function placesOf(b: Builder, first: Register, last: Register, length: Register): [Register, Register] {
  return [
    b.select(b.less(first, 0), b.add(length, first), b.subtract(first, 1)),
    b.select(b.less(last, 0), b.add(b.add(length, last), 1), last),
  ];
}

const sliceList = (b: Builder, inputs: readonly Register[], element: SqlType): Register =>
  b.call('list.slice', inputs, 'str', { type: machineType(element) });

const slicing = (element: SqlType): ScalarBody & { returns: SqlType } => ({
  returns: listOf(element),
  lower(b, [list, from, to, step = b.constant('i64', 1)]) {
    b.fail(b.equal(step, 0), 'INPUT', 'The step of a slice cannot be zero');
    const isBackward = b.less(step, 0);
    const places = placesOf(b, b.select(isBackward, to, from), b.select(isBackward, from, to), elementCount(b, list));
    return sliceList(b, [list, ...places, step], element);
  },
});

export const slices = [
  scalar('list_slice', {
    doc: 'The elements or characters from one index to another, both included. Also written `value[from:to]`.',
    aliases: ['array_slice'],
    examples: [
      ['[1, 2, 3, 4][2:-2]', '[2, 3]'],
      ['list_slice([1, 2, 3, 4], 4, 1, -2)', '[4, 2]'],
      ["'morsel'[:3]", 'mor'],
    ],
    overloads: [
      {
        takes: { text: VARCHAR, from: BIGINT, to: BIGINT },
        returns: VARCHAR,
        lower: (b, [text, from, to]) => sliceCharacters(b, text, ...placesOf(b, from, to, characterCount(b, text))),
      },
      onList('(list T[], from BIGINT, to BIGINT) → T[]', [BIGINT, BIGINT], slicing),
      onList('(list T[], from BIGINT, to BIGINT, step BIGINT) → T[]', [BIGINT, BIGINT, BIGINT], slicing),
    ],
  }),
  scalar('array_extract', {
    doc: 'The character at an index from 1, or from the end if negative. Also written `text[index]`.',
    examples: [["'morsel'[-2]", 'e']],
    takes: { text: VARCHAR, index: BIGINT },
    returns: VARCHAR,
    lower: (b, [text, index]) => sliceCharacters(b, text, ...placesOf(b, index, index, characterCount(b, text))),
  }),
  scalar('list_reverse', {
    doc: 'The elements in the opposite order.',
    aliases: ['array_reverse'],
    examples: [['list_reverse([1, NULL, 3])', '[3, NULL, 1]']],
    ...onList('(list T[]) → T[]', [], (element) => ({
      returns: listOf(element),
      lower: (b, [list]) =>
        sliceList(b, [list, ...[0n, LENGTHS.max, -1n].map((bound) => b.constant('i64', bound))], element),
    })),
  }),
];
