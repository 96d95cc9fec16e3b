import type { Builder } from '../../bytecode/builder.ts';
import { lowerCast } from '../../types/cast.ts';
import { commonType } from '../../types/coercion.ts';
import { comparable } from '../../types/compare.ts';
import { BOOLEAN } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { type Example, scalar } from '../define.ts';

function pick(b: Builder, kind: 'min' | 'max', best: Value, next: Value): Value {
  const [left, right] = [comparable(b, best), comparable(b, next)];
  const nextWins = kind === 'min' ? b.less(right, left) : b.less(left, right);
  const ofBoth = left === best.data ? b.binary(kind, left, right) : b.select(nextWins, next.data, best.data);
  const data = b.select(best.valid, b.select(next.valid, ofBoth, best.data), next.data);
  return { type: best.type, data, valid: b.or(best.valid, next.valid) };
}

const extreme = (name: string, kind: 'min' | 'max', example: Example) =>
  scalar(name, {
    total: true,
    doc: `The ${name} of the values that are not NULL.`,
    examples: [example],
    signature: '(value T, ...) → T',
    resolve(args) {
      const type = args.length > 0 ? commonType(args, 'combine') : undefined;
      return (
        type && {
          parameters: args.map(() => type),
          returns: type,
          lowerNullable: (b, values) => values.reduce((best, next) => pick(b, kind, best, next)),
        }
      );
    },
  });

export const choices = [
  extreme('greatest', 'max', ['greatest(1, NULL, 2.5)', '2.5']),
  extreme('least', 'min', ["least('pear', 'apple')", 'apple']),
  scalar('$between', {
    doc: 'BETWEEN for a value that must be computed only once, such as `random()`.',
    examples: [],
    signature: '(value T, low T, high T) → BOOLEAN',
    resolve: (args) => ({
      parameters: args.map(({ type }) => type),
      returns: BOOLEAN,
      lowerNullable(b, [value, low, high]) {
        const exceeds = (left: Value, right: Value) =>
          b.all([left.valid, right.valid, b.less(comparable(b, right), comparable(b, left))]);
        const isOutside = b.or(exceeds(low, value), exceeds(value, high));
        const isKnown = b.or(isOutside, b.all([value.valid, low.valid, high.valid]));
        return { type: BOOLEAN, data: b.not(isOutside), valid: isKnown };
      },
    }),
  }),
  scalar('nullif', {
    total: true,
    doc: 'NULL where the two are equal, and otherwise `value`.',
    examples: [
      ['nullif(0, 0)', null],
      ["nullif('a', '')", 'a'],
    ],
    signature: '(value T, other any) → T',
    resolve(args) {
      const type = args.length === 2 ? commonType(args, 'compare') : undefined;
      if (!type) return undefined;
      return {
        parameters: [args[0].type, type],
        returns: args[0].type,
        lowerNullable(b, [value, other], { settings }) {
          const compared = lowerCast(b, value, type, { orNull: false, settings });
          const isEqual = b.and(other.valid, b.equal(comparable(b, compared), comparable(b, other)));
          return { ...value, valid: b.and(value.valid, b.not(isEqual)) };
        },
      };
    },
  }),
];
