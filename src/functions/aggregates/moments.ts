import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { StateDeclaration } from '../aggregate-binding.ts';

/** The power of each argument in a product, such as `[1, 1]` for `x * y`. */
export type Powers = readonly number[];

export interface Moments {
  /** As an `f64`. */
  readonly count: Register;
  mean(argument: number): Register;
  /** The sum over all rows of a product of distances from the means. */
  central(powers: Powers): Register;
}

const choose = (n: number, k: number): number => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
const isZero = (powers: Powers) => powers.every((power) => power === 0);

/** Every list of powers that is nowhere above the given one. */
function powersUpTo([first, ...rest]: Powers): Powers[] {
  if (first === undefined) return [[]];
  return powersUpTo(rest).flatMap((tail) => Array.from({ length: first + 1 }, (_, power) => [power, ...tail]));
}

function product(b: Builder, factors: readonly Register[], powers: Powers, start?: Register): Register {
  const all = powers.flatMap((power, index) => Array<Register>(power).fill(factors[index]));
  return (start ? [start, ...all] : all).reduce((result, factor) => b.multiply(result, factor));
}

/** From sums of products of `x`, the sum of a product of `x + shift`, by the binomial theorem. */
function shifted(
  b: Builder,
  sumOf: (powers: Powers) => Register,
  shifts: readonly Register[],
  powers: Powers,
): Register {
  const terms = powersUpTo(powers).map((lower) => {
    const ways = lower.reduce((all, power, index) => all * choose(powers[index], power), 1);
    return product(
      b,
      shifts,
      powers.map((power, index) => power - lower[index]),
      b.multiply(sumOf(lower), ways),
    );
  });
  return terms.reduce((sum, term) => b.add(sum, term));
}

/**
 * Sums of powers of each argument's distance from the first value that its group saw. That keeps the sums small where
 * the values are large and close together, and unlike Welford's method needs only additions to the state.
 */
export function declareMoments(
  state: StateDeclaration,
  wanted: readonly Powers[],
): (b: Builder, source: Register) => Moments {
  const countOffset = state.field('i64');
  const origins = state.args.map(() => state.field('f64'));
  const products = new Map(
    wanted
      .flatMap(powersUpTo)
      .filter((powers) => !isZero(powers))
      .map((powers) => [`${powers}`, powers]),
  );
  const offsets = new Map([...products.keys()].map((key) => [key, state.field('f64')]));
  const offsetOf = (powers: Powers) => offsets.get(`${powers}`) ?? 0;
  const sumsIn = (b: Builder, source: Register) => (powers: Powers) =>
    isZero(powers) ? b.convert(b.load(source, countOffset, 'i64'), 'f64') : b.load(source, offsetOf(powers), 'f64');

  /** Counts rows into the target, and gives how far the points lie from its origin, which the first of them become. */
  const distances = (b: Builder, target: Register, rows: Register, points: readonly Register[]) => {
    const wasEmpty = b.equal(b.update('add', target, countOffset, rows), 0);
    b.under(wasEmpty, () => {
      for (const [index, point] of points.entries()) b.store(target, origins[index], point);
    });
    return points.map((point, index) => b.subtract(point, b.peek(target, origins[index], 'f64')));
  };
  state.onUpdate((b, target, { args }) => {
    const away = distances(
      b,
      target,
      b.constant('i64', 1),
      args.map(({ data }) => data),
    );
    for (const powers of products.values()) b.update('add', target, offsetOf(powers), product(b, away, powers));
  });
  state.onMerge((b, target, source) => {
    const rows = b.load(source, countOffset, 'i64');
    b.under(b.notEqual(rows, 0), () => {
      const away = distances(
        b,
        target,
        rows,
        origins.map((offset) => b.load(source, offset, 'f64')),
      );
      for (const powers of products.values())
        b.update('add', target, offsetOf(powers), shifted(b, sumsIn(b, source), away, powers));
    });
  });

  return (b, source) => {
    const sumOf = sumsIn(b, source);
    const count = sumOf([0]);
    const drifts = origins.map((_, argument) =>
      b.divide(sumOf(origins.map((_, index) => (index === argument ? 1 : 0))), count),
    );
    return {
      count,
      mean: (argument) => b.add(b.load(source, origins[argument], 'f64'), drifts[argument]),
      central(powers) {
        const sum = shifted(
          b,
          sumOf,
          drifts.map((drift) => b.unary('negate', drift)),
          powers,
        );
        // Rounding must not take a sum of squares below zero.
        return powers.every((power) => power % 2 === 0) ? b.max(sum, 0) : sum;
      },
    };
  };
}
