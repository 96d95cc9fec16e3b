import { seededRandom } from '../../bench/data.ts';

export class Random {
  readonly below: (limit: number) => number;

  constructor(seed: number) {
    this.below = seededRandom(Math.imul(seed, 0x2545f491));
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** What one of the makers gives. */
  oneOf<T>(...makers: readonly (() => T)[]): T {
    return this.pick(makers)();
  }

  /** From `fewest` to `most` things. */
  some<T>(fewest: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: fewest + this.below(most - fewest + 1) }, (_, index) => make(index));
  }

  /** The text that `make` gives, or none. */
  maybe(probability: number, make: () => string): string {
    return this.chance(probability) ? make() : '';
  }
}
