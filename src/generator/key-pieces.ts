import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { bitLength, type Machine, type Range } from '../bytecode/machine.ts';

/** An integer, or NULL, as an unsigned number that takes `bits` bits of a word. */
export class Piece {
  readonly bits: number;
  /** The greatest number that it takes. */
  readonly top: bigint;
  readonly range: Range;
  word = 0;
  shift = 0;
  private readonly descending: boolean;
  /** The number that stands for NULL. */
  private readonly nullRank: bigint | undefined;

  constructor(range: Range, descending: boolean, nulls: 'first' | 'last' | undefined) {
    // Counting from zero saves a subtraction, where it costs no bit.
    const extra = nulls ? 1n : 0n;
    const fromZero = range.min > 0n && bitLength(range.max + extra) === bitLength(range.max - range.min + extra);
    this.range = fromZero ? { min: 0n, max: range.max } : range;
    this.descending = descending;
    this.top = this.range.max - this.range.min + extra;
    this.bits = bitLength(this.top);
    this.nullRank = nulls === undefined ? undefined : nulls === 'first' ? 0n : this.top;
  }

  /** The value, less this, is its number. For an ascending piece only. */
  get bias(): bigint {
    return this.range.min - (this.nullRank === 0n ? 1n : 0n);
  }

  encode(b: Builder, value: Register, valid: Register): Register {
    const wide = b.convert(value, 'i64');
    const rank = this.descending
      ? b.subtract(b.constant('i64', this.range.max + (this.nullRank === 0n ? 1n : 0n)), wide)
      : b.subtract(wide, b.constant('i64', this.bias));
    return this.nullRank === undefined ? rank : b.select(valid, rank, b.constant('i64', this.nullRank));
  }

  /** For an ascending piece only. Under NULL the value is the least of the range. */
  decode(b: Builder, word: Register, type: Machine): { value: Register; valid: Register } {
    const rank = b.and(b.shiftRightUnsigned(word, this.shift % 64), b.constant('i64', (1n << BigInt(this.bits)) - 1n));
    const valid = this.nullRank === undefined ? b.true : b.notEqual(rank, b.constant('i64', this.nullRank));
    if (type === 'i128') {
      const unsigned = b.and(b.convert(rank, type), (1n << 64n) - 1n);
      return { value: b.assume(b.add(unsigned, b.constant(type, this.bias)), this.range), valid };
    }
    const value = b.select(valid, b.add(rank, b.constant('i64', this.bias)), b.constant('i64', this.range.min));
    return { value: b.convert(b.assume(value, this.range), type), valid };
  }
}

export const fitsOnePiece = ({ min, max }: Range, nullable: boolean): boolean =>
  max - min + (nullable ? 1n : 0n) < 1n << 64n;
