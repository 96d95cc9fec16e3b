import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Machine } from '../../bytecode/machine.ts';
import { elementCount } from '../../types/packed.ts';
import { DOUBLE, FLOAT, listOf, machineType } from '../../types/sql-type.ts';
import { type Example, type GenericOverload, type Lowered, type ScalarBody, scalar } from '../define.ts';

/** Gives the outputs of a routine that sums over the pairs of elements. */
type Sums = (routine: string, count?: number) => readonly Register[];
type Measure = (b: Builder, sums: Sums, list: Register) => Lowered;

const lowering =
  (measure: Measure, machine: Machine, widens = false) =>
  (b: Builder, inputs: readonly Register[]) => {
    const sums: Sums = (routine, count = 1) =>
      b.callMany(routine, { inputs, outputs: Array(count).fill(machine), options: { widens } });
    return measure(b, sums, inputs[0]);
  };

/** Stored vectors are often FLOAT[], and an array from JavaScript DOUBLE[]. Casting each row would take ten times as long. */
const ofMixedWidths = (measure: Measure): GenericOverload<ScalarBody> => ({
  signature: '(list FLOAT[], other DOUBLE[]) → DOUBLE',
  resolve(args) {
    const parameters = args.map(({ type }) => type);
    const elements = parameters.map((type) => (type.id === 'LIST' ? type.element.id : ''));
    if (elements.toSorted().join() !== 'DOUBLE,FLOAT') return undefined;
    const lower = lowering(measure, 'f64', true);
    // Every measure is symmetric.
    return {
      parameters,
      returns: DOUBLE,
      lower: (b, lists) => lower(b, elements[0] === 'FLOAT' ? lists : lists.toReversed()),
    };
  },
});

const ofTwoVectors = (names: string, doc: string, examples: readonly Example[], measure: Measure) =>
  scalar(names.split(' ')[0], {
    doc: `${doc} The lists must have one length, and hold no NULL.`,
    aliases: names.split(' ').slice(1),
    examples,
    overloads: () => [
      ...[DOUBLE, FLOAT].map((type) => ({
        takes: { list: listOf(type), other: listOf(type) },
        returns: type,
        lower: lowering(measure, machineType(type)),
      })),
      ofMixedWidths(measure),
    ],
  });

const dotProduct = (_: Builder, sums: Sums) => sums('list.products')[0];

function cosine(b: Builder, sums: Sums, list: Register) {
  const [product, first, second] = sums('list.products_and_squares', 3);
  const [wide, ...squares] = [product, first, second].map((sum) => b.convert(sum, 'f64'));
  const ratio = b.divide(wide, b.unary('square_root', b.multiply(squares[0], squares[1])));
  // Rounding can carry it past 1. NaN compares as the greatest value, and must stay.
  const isNumber = b.notEqual(ratio, Number.NaN);
  const clamped = b.select(b.less(ratio, -1), -1, b.select(b.and(isNumber, b.greater(ratio, 1)), 1, ratio));
  return { data: b.convert(clamped, product.type), valid: b.notEqual(elementCount(b, list), 0) };
}

export const vectors = [
  ofTwoVectors(
    'list_dot_product list_inner_product array_dot_product array_inner_product',
    'The sum of the products of the elements.',
    [['list_dot_product([1, 2], [3, 4])', '11.0']],
    dotProduct,
  ),
  ofTwoVectors(
    'list_negative_dot_product list_negative_inner_product',
    'The dot product negated, so that the nearest comes first.',
    [['list_negative_dot_product([1, 2], [3, 4])', '-11.0']],
    (b, sums) => b.multiply(dotProduct(b, sums), -1),
  ),
  ofTwoVectors(
    'list_distance array_distance <->',
    'The Euclidean distance.',
    [['[1, 2] <-> [4, 6]', '5.0']],
    (b, sums) => b.unary('square_root', sums('list.squared_differences')[0]),
  ),
  ofTwoVectors(
    'list_cosine_similarity array_cosine_similarity',
    'The cosine of the angle between two vectors.',
    [['list_cosine_similarity([3, 4], [4, 3])', '0.96']],
    cosine,
  ),
  ofTwoVectors(
    'list_cosine_distance array_cosine_distance <=>',
    'One less the cosine similarity.',
    [['[1, 0] <=> [0, 2]', '1.0']],
    (b, sums, list) => {
      const { data, valid } = cosine(b, sums, list);
      return { data: b.subtract(1, data), valid };
    },
  ),
];
