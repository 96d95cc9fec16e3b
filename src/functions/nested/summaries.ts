import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { isNarrowNumber } from '../../bytecode/machine.ts';
import { layoutOf } from '../../types/compare.ts';
import { scaleOf } from '../../types/exact.ts';
import {
  distinctElements,
  elementCount,
  elementsAtRanks,
  elementType,
  sortElements,
  validCount,
} from '../../types/packed.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  HUGEINT,
  isFloating,
  isNumeric,
  listOf,
  MAX_DECIMAL_PRECISION,
  machineType,
  rangeOf,
  type SqlType,
  UBIGINT,
  VARCHAR,
} from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { medianMethod } from '../aggregates/quantiles.ts';
import { HALF } from '../aggregates/quantiles-fractions.ts';
import { type Argument, type CallContext, sortsNullsFirst } from '../binding.ts';
import { type Example, type GenericOverload, type ScalarBody, scalar } from '../define.ts';
import { constantText, isList, isText, onList, refuse } from './overloads.ts';

/** Whether an argument, if it is given, is the second of two phrases. */
function isSecond(argument: Argument | undefined, phrases: readonly [string, string], context: CallContext) {
  if (!argument) return undefined;
  const place = phrases.indexOf(constantText(argument, 'The order of a sort', context)?.toUpperCase() ?? '');
  return place < 0 ? refuse(`The order must be '${phrases[0]}' or '${phrases[1]}'.`, context) : place === 1;
}

function sorting(isReverse: boolean): GenericOverload<ScalarBody> {
  return {
    signature: `(list T[]${isReverse ? '' : "[, 'ASC' or 'DESC']"}[, 'NULLS LAST' or 'NULLS FIRST']) → T[]`,
    resolve([list, ...words], context) {
      if (!list || !isList(list) || words.length > (isReverse ? 1 : 2) || !words.every(isText)) return undefined;
      const descending =
        (isReverse ? undefined : isSecond(words[0], ['ASC', 'DESC'], context)) ??
        (context.settings.defaultOrder === 'desc') !== isReverse;
      const nullsFirst =
        isSecond(words[isReverse ? 0 : 1], ['NULLS LAST', 'NULLS FIRST'], context) ??
        sortsNullsFirst(context.settings, descending);
      const returns = listOf(elementType(list.type));
      return {
        parameters: [returns, ...words.map(() => VARCHAR)],
        returns,
        lower: (b, _, { values }) => sortElements(b, values[0], { descending, nullsFirst }),
      };
    },
  };
}

/** A function of the elements that are not NULL, and of their count. It is NULL where there are none. */
function summarizing(returns: SqlType, compute: (b: Builder, list: Value, count: Register) => Register) {
  const body: ScalarBody = {
    lower(b, [list], { values }) {
      const count = validCount(b, list);
      return { data: compute(b, values[0], count), valid: b.notEqual(count, 0) };
    },
  };
  return { ...body, returns };
}

function sumType(element: SqlType): SqlType {
  if (element.id === 'DECIMAL') return decimal(MAX_DECIMAL_PRECISION, element.scale);
  return isFloating(element) ? DOUBLE : HUGEINT;
}

function sumOf(b: Builder, list: Value): Register {
  const element = elementType(list.type);
  const type = sumType(element);
  const sum = b.call('list.sum', [list.data], machineType(type), { type: machineType(element) });
  if (type.id === 'DECIMAL')
    b.fail(b.outside(sum, rangeOf(type)), 'OVERFLOW', 'The sum of a list has more than 38 digits. Cast it to DOUBLE[]');
  return sum;
}

const isSummable = (element: SqlType): boolean => isNumeric(element) || element.id === 'NULL';

const extreme = (name: string, isGreatest: boolean, example: Example) =>
  scalar(name, {
    doc: `The ${isGreatest ? 'greatest' : 'least'} element.`,
    examples: [example],
    ...onList('(list T[]) → T', [], (element) =>
      summarizing(element, (b, list, count) =>
        isNarrowNumber(machineType(element))
          ? b.call('list.extreme', [list.data], machineType(element), {
              layout: layoutOf(element),
              greatest: isGreatest,
            })
          : elementsAtRanks(b, list, [isGreatest ? b.subtract(count, 1) : b.constant('i64', 0)])[0],
      ),
    ),
  });

export const summaries = [
  scalar('list_sort', {
    doc: 'The elements in order, by default ascending with NULLs last.',
    aliases: ['array_sort'],
    examples: [
      ['list_sort([2, NULL, 1])', '[1, 2, NULL]'],
      ["list_sort(['a', NULL, 'b'], 'DESC', 'NULLS FIRST')", '[NULL, b, a]'],
    ],
    ...sorting(false),
  }),
  scalar('list_reverse_sort', {
    doc: 'The elements in descending order, by default with NULLs last.',
    aliases: ['array_reverse_sort'],
    examples: [['list_reverse_sort([1, NULL, 2])', '[2, 1, NULL]']],
    ...sorting(true),
  }),
  scalar('list_distinct', {
    doc: 'The list without repeats or NULLs, in the order of first occurrence.',
    aliases: ['array_distinct'],
    examples: [['list_distinct([3, NULL, 3])', '[3]']],
    ...onList('(list T[]) → T[]', [], (element) => ({
      returns: listOf(element),
      lower: (b, _, { values }) => distinctElements(b, values[0]),
    })),
  }),
  scalar('list_unique', {
    doc: 'The number of distinct elements that are not NULL.',
    aliases: ['array_unique'],
    examples: [['list_unique([3, NULL, 3, 1])', '2']],
    ...onList('(list T[]) → UBIGINT', [], () => ({
      returns: UBIGINT,
      lower: (b, _, { values }) => b.convert(elementCount(b, distinctElements(b, values[0])), 'i128'),
    })),
  }),
  scalar('list_count', {
    doc: 'The number of elements that are not NULL.',
    examples: [['list_count([3, NULL])', '1']],
    ...onList('(list T[]) → BIGINT', [], () => ({ returns: BIGINT, lower: (b, [list]) => validCount(b, list) })),
  }),
  scalar('list_sum', {
    doc: 'The sum of the elements, with the type that `sum` gives.',
    examples: [['list_sum([1.5, NULL, 2])', '3.5']],
    ...onList('(list number[]) → number', [], (element) =>
      isSummable(element) ? summarizing(sumType(element), sumOf) : undefined,
    ),
  }),
  scalar('list_avg', {
    doc: 'The mean of the elements.',
    examples: [['list_avg([1.5, NULL, 2])', '1.75']],
    ...onList('(list number[]) → DOUBLE', [], (element) => {
      if (!isSummable(element)) return undefined;
      return summarizing(DOUBLE, (b, list, count) =>
        b.divide(b.convert(sumOf(b, list), 'f64'), b.multiply(b.convert(count, 'f64'), 10 ** scaleOf(element))),
      );
    }),
  }),
  scalar('list_median', {
    doc: 'The median of the elements, as `median` gives it.',
    examples: [['list_median([1, 9, NULL, 2])', '2.0']],
    ...onList('(list T[]) → T', [], (element) => {
      const { takes, gives, find } = medianMethod(element);
      const median = (b: Builder, list: Value, count: Register) =>
        b.under(
          b.notEqual(count, 0),
          () => find(b, { count, atRanks: (ranks) => elementsAtRanks(b, list, ranks) }, [HALF])[0],
        );
      return { ...summarizing(gives, median), element: takes };
    }),
  }),
  extreme('list_min', false, ['list_min([2, NULL, 1])', '1']),
  extreme('list_max', true, ["list_max(['a', NULL, 'b'])", 'b']),
];
