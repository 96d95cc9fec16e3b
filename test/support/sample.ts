import { Random } from 'fast-check';
import { xorshift128plus } from 'pure-rand/generator/xorshift128plus';

/** Draws values at once, where fast-check's own `sample` gives a promise. About one in three leans toward the edges. */
export function sample(arbitrary, { seed, numRuns }) {
  const random = new Random(xorshift128plus(seed));
  return Array.from({ length: numRuns }, () => arbitrary.generate(random, 3).value);
}
