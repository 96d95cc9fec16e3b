import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Machine } from '../../bytecode/machine.ts';
import { elementCount } from '../../types/packed.ts';
import { DOUBLE, FLOAT, listOf, machineType } from '../../types/sql-type.ts';
import { type Example, type Lowered, scalar } from '../define.ts';

type Measure = (b: Builder, lists: readonly Register[], machine: Machine) => Lowered;

const ofTwoVectors = (names: string, doc: string, examples: readonly Example[], measure: Measure) =>
  scalar(names.split(' ')[0], {
    doc: `${doc} The lists must have one length, and hold no NULL.`,
    aliases: names.split(' ').slice(1),
    examples,
    overloads: () =>
      [DOUBLE, FLOAT].map((type) => ({
        takes: { list: listOf(type), other: listOf(type) },
        returns: type,
        lower: (b: Builder, lists: readonly Register[]) => measure(b, lists, machineType(type)),
      })),
  });

const dotProduct = (b: Builder, lists: readonly Register[], machine: Machine) =>
  b.call('list.products', lists, machine);

function cosine(b: Builder, lists: readonly Register[], machine: Machine) {
  const outputs = [machine, machine, machine];
  const [product, first, second] = b.callMany('list.products_and_squares', { inputs: lists, outputs });
  const [wide, ...squares] = [product, first, second].map((sum) => b.convert(sum, 'f64'));
  const ratio = b.divide(wide, b.unary('square_root', b.multiply(squares[0], squares[1])));
  // Rounding can carry it past 1. NaN compares as the greatest value, and must stay.
  const isNumber = b.notEqual(ratio, Number.NaN);
  const clamped = b.select(b.less(ratio, -1), -1, b.select(b.and(isNumber, b.greater(ratio, 1)), 1, ratio));
  return { data: b.convert(clamped, machine), valid: b.notEqual(elementCount(b, lists[0]), 0) };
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
    (b, lists, machine) => b.multiply(dotProduct(b, lists, machine), -1),
  ),
  ofTwoVectors(
    'list_distance array_distance <->',
    'The Euclidean distance.',
    [['[1, 2] <-> [4, 6]', '5.0']],
    (b, lists, machine) => b.unary('square_root', b.call('list.squared_differences', lists, machine)),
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
    (b, lists, machine) => {
      const { data, valid } = cosine(b, lists, machine);
      return { data: b.subtract(1, data), valid };
    },
  ),
];
