import { layoutOf } from '../../types/compare.ts';
import { sortElements, zipLists } from '../../types/packed.ts';
import {
  BIGINT,
  isIntegral,
  listOf,
  machineType,
  mapOf,
  type SqlType,
  UBIGINT,
  VARCHAR,
} from '../../types/sql-type.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type Example, type GenericOverload } from '../define.ts';
import { constantText, isText, refuse } from '../nested/overloads.ts';
import { collect, overList } from './collect.ts';

function ofAnyType(
  result: string,
  resolve: (type: SqlType) => AggregateBody & { returns: SqlType },
): GenericOverload<AggregateBody> {
  return {
    signature: `(value T) → ${result}`,
    resolve: (args) => (args.length === 1 ? { parameters: [args[0].type], ...resolve(args[0].type) } : undefined),
  };
}

const several = (name: 'min' | 'max', example: Example) =>
  aggregate(name, {
    doc: `The \`count\` ${name === 'min' ? 'least' : 'greatest'} values, in order.`,
    examples: [example],
    signature: '(value T, count BIGINT) → T[]',
    resolve(args, context) {
      if (args.length !== 2 || !isIntegral(args[1].type)) return undefined;
      const limit = args[1].constant();
      if (typeof limit !== 'bigint' || limit < 1n)
        return refuse(`The count of ${name} must be a constant of at least 1.`, context);
      const returns = listOf(args[0].type);
      const best = { descending: name === 'max', limit };
      return {
        parameters: [args[0].type, BIGINT],
        returns,
        ...overList(returns, (b, list) => sortElements(b, list, best), { best }),
      };
    },
  });

const LETTERS = "FROM (VALUES ('b'), ('a'), (NULL), ('a'), ('b'), ('c')) t(x)";

export const lists: readonly AggregateEntry[] = [
  aggregate('list', {
    doc: 'The values in order, NULLs included.',
    aliases: ['array_agg'],
    examples: [
      [`list(x) ${LETTERS}`, '[b, a, NULL, a, b, c]'],
      [`list(DISTINCT x ORDER BY x DESC) ${LETTERS}`, '[c, b, a, NULL]'],
    ],
    ...ofAnyType('T[]', (type) => ({
      returns: listOf(type),
      skipsNullIn: [],
      orderSensitive: true,
      declare: (state) => collect(state, { ordered: true }),
    })),
  }),
  aggregate('string_agg', {
    doc: 'The values as text, in order, joined by a constant separator, by default a comma.',
    aliases: ['group_concat', 'listagg'],
    examples: [[`string_agg(x, '-' ORDER BY x) ${LETTERS}`, 'a-a-b-b-c']],
    signature: '(value any[, separator VARCHAR]) → VARCHAR',
    resolve(args, context) {
      if (args.length !== 1 && !(args.length === 2 && isText(args[1]))) return undefined;
      const separator = args[1] ? (constantText(args[1], 'The separator', context) ?? '') : ',';
      return {
        parameters: args.map(() => VARCHAR),
        returns: VARCHAR,
        orderSensitive: true,
        declare: (state) => collect(state, { ordered: true, separator }),
      };
    },
  }),
  aggregate('mode', {
    doc: 'The most frequent value, and of several the one that came first.',
    examples: [[`mode(x) ${LETTERS}`, 'b']],
    ...ofAnyType('T', (type) => ({
      returns: type,
      fromTally: (_, tally) => tally.commonest(),
      ...overList(
        type,
        (b, list) => b.call('list.commonest', [list.data], machineType(type), { layout: layoutOf(type) }),
        {
          ordered: true,
        },
      ),
    })),
  }),
  aggregate('histogram', {
    doc: 'How often each value occurs, in the order of the values.',
    examples: [[`histogram(x) ${LETTERS}`, '{a=2, b=2, c=1}']],
    ...ofAnyType('MAP(T, UBIGINT)', (type) => ({
      returns: mapOf(type, UBIGINT),
      ...overList(mapOf(type, UBIGINT), (b, list) => {
        const options = { layout: layoutOf(type) };
        const [keys, counts] = b.callMany('list.tally', { inputs: [list.data], outputs: ['str', 'str'], options });
        return zipLists(b, { ...list, data: keys }, { ...list, type: listOf(UBIGINT), data: counts });
      }),
    })),
  }),
  several('min', [`min(x, 3) ${LETTERS}`, '[a, a, b]']),
  several('max', [`max(x, 2) ${LETTERS}`, '[c, b]']),
];
