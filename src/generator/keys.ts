import type { Builder } from '../bytecode/builder.ts';
import { floatOf, orderedBits } from '../bytecode/float-order.ts';
import type { Register } from '../bytecode/graph.ts';
import { FULL_RANGE, hull, isFloat, type Machine, type Range, WIDTH } from '../bytecode/machine.ts';
import { comparable } from '../types/compare.ts';
import { machineType, type SqlType } from '../types/sql-type.ts';
import { type Coding, codedValue, scaledInteger, type Value } from '../types/value.ts';
import { fitsOnePiece, Piece } from './key-pieces.ts';
import { shapeOf } from './rows.ts';

export interface KeyColumn {
  /** One for each pipeline that stores keys. */
  readonly values: readonly Value[];
  /** The codings whose codes may stand for the value. Dictionary codes have no order, and mean nothing to other tables. */
  readonly codes: readonly Coding['kind'][];
  /** Where NULL is not a value of the key, a row with one matches nothing. */
  readonly nullIsValue: boolean;
  readonly descending?: boolean;
  readonly nullsFirst?: boolean;
  /** Take every value of the type, and not only those that are stored. */
  readonly unbounded?: boolean;
}

/** One part of a key, as `KeyLayout` in native/runtime/operators/keys.h reads it. */
export type KeyPart = {
  readonly type: 'i64' | 'str';
  readonly offset: number;
  readonly descending: boolean;
  /** How many of a word's low bits are in use. */
  bits: number;
};

export interface KeyOptions {
  /** Whether the parts must be in the columns' order, for sorting. */
  readonly ordered?: boolean;
  /** For a piece of a longer key. A whole key has at least one part. */
  readonly mayBeEmpty?: boolean;
}

export interface EncodedKey {
  readonly parts: readonly Register[];
  /** False where no stored key can equal this one. */
  readonly possible: Register;
}

interface PackedColumn {
  readonly type: SqlType;
  readonly coding: Coding | undefined;
  readonly machine: Machine;
  readonly range: Range;
  readonly nullable: boolean;
  /** Whether the key holds the value itself, and not only something that compares like it. */
  readonly reversible: boolean;
  /** Says whether the value is NULL, where its own piece cannot. */
  flag?: Piece;
  /** One, or the high and low halves of a wide integer. */
  readonly pieces: Piece[];
  textPart?: number;
  /** Whether the text itself says that it is NULL, which saves a part. */
  nullText?: boolean;
}

const BOOLEAN_RANGE = FULL_RANGE.bool;
const LOW_HALF = { min: 0n, max: (1n << 64n) - 1n };

/** No VARCHAR has these bytes, which are not UTF-8. */
const NULL_TEXT = Uint8Array.of(0xff);

/** What lies in a key under NULL. */
function fillerFor(b: Builder, { machine, range, nullText }: PackedColumn): Register {
  return machine === 'str' ? b.text(nullText ? NULL_TEXT : '') : b.constant(machine, range.min);
}

/** An integer, boolean or text that is equal and ordered as the value is. */
function keyRegister(b: Builder, value: Value, coding: Coding | undefined): Register {
  if (coding) {
    const code = value.coded?.code ?? b.constant('i32', 0);
    return coding.kind === 'scaled' ? scaledInteger(b, b.convert(code, 'i64')) : b.convert(code, 'i32');
  }
  const register = comparable(b, value);
  return isFloat(register.type) ? orderedBits(b, register) : register;
}

/** Packs the columns of a key into as few words as their ranges allow, in a way that keeps their order. */
export class KeyLayout {
  readonly parts: KeyPart[] = [];
  /** The offset after the last part. */
  end: number;
  private readonly columns: PackedColumn[];
  private readonly words = new Map<number, Piece[]>();
  private openWord: number | undefined;

  /** `builders` has one for each of a column's values. */
  constructor(builders: readonly Builder[], columns: readonly KeyColumn[], start: number, options: KeyOptions = {}) {
    this.end = start;
    this.columns = columns.map((column) => this.pack(builders, column, options.ordered ?? false));
    if (this.parts.length === 0 && !options.mayBeEmpty) this.addPart('i64', false);
  }

  /** How many bits the key takes, if it is one word. */
  get bits(): number | undefined {
    if (this.parts.length > 1 || this.parts[0].type === 'str') return undefined;
    return this.parts[0].bits;
  }

  /** For a key of one plain integer: what to add to its word to get its value. */
  get bias(): bigint | undefined {
    const [only] = this.columns;
    const isPlain =
      this.columns.length === 1 && only.reversible && !only.coding && !only.nullable && only.pieces.length === 1;
    return isPlain && machineType(only.type)[0] === 'i' ? only.pieces[0].bias : undefined;
  }

  isReversible(column: number): boolean {
    return this.columns[column].reversible;
  }

  encode(b: Builder, values: readonly Value[]): EncodedKey {
    const parts = this.parts.map(({ type }) => b.zero(type));
    let possible = b.true;
    const put = (piece: Piece, value: Register, valid = b.true) => {
      if (piece.bits > 0)
        parts[piece.word] = b.or(parts[piece.word], b.shiftLeft(piece.encode(b, value, valid), piece.shift));
    };
    for (const [index, column] of this.columns.entries()) {
      const { valid } = values[index];
      const key = keyRegister(b, values[index], column.coding);
      const inRange = key.type === 'str' ? b.true : b.not(b.outside(key, column.range));
      possible = b.and(possible, column.nullable ? b.or(b.not(valid), inRange) : b.and(valid, inRange));
      if (column.flag) put(column.flag, valid);
      const known = column.flag || column.nullText ? b.select(valid, key, fillerFor(b, column)) : key;
      if (column.textPart !== undefined) parts[column.textPart] = known;
      else if (column.pieces.length === 1) put(column.pieces[0], known, valid);
      else {
        put(column.pieces[0], b.shiftRight(known, 64));
        put(column.pieces[1], known);
      }
    }
    return { parts, possible };
  }

  load(b: Builder, row: Register): Register[] {
    return this.parts.map(({ type, offset }) => b.load(row, offset, type));
  }

  store(b: Builder, row: Register, parts: readonly Register[]): void {
    for (const [index, part] of parts.map((each) => b.keep(each)).entries())
      b.store(row, this.parts[index].offset, part);
  }

  /** The value of a reversible, ascending column. */
  decode(b: Builder, parts: readonly Register[], index: number): Value {
    const { type, coding, machine, range, flag, pieces, textPart, nullText } = this.columns[index];
    // A piece with one possible value lies in no word.
    const take = (piece: Piece, as: Machine) => piece.decode(b, piece.bits > 0 ? parts[piece.word] : b.zero('i64'), as);
    let valid = flag ? take(flag, 'bool').value : b.true;
    if (textPart !== undefined) {
      return { type, data: parts[textPart], valid: nullText ? b.notEqual(parts[textPart], b.text(NULL_TEXT)) : valid };
    }
    const first = take(pieces[0], machine);
    valid = b.and(valid, first.valid);
    const key =
      pieces.length === 1
        ? first.value
        : b.assume(b.or(b.shiftLeft(first.value, 64), take(pieces[1], 'i128').value), range);
    if (coding)
      return codedValue(b, type, coding, coding.kind === 'scaled' ? b.add(key, b.shiftRight(key, 63)) : key, valid);
    return { type, data: isFloat(machineType(type)) ? floatOf(b, key, machineType(type)) : key, valid };
  }

  private pack(builders: readonly Builder[], column: KeyColumn, ordered: boolean): PackedColumn {
    const { values, descending = false, nullsFirst = true } = column;
    const shape = shapeOf(values);
    const coding = shape.coding && column.codes.includes(shape.coding.kind) ? shape.coding : undefined;
    const keys = values.map((value, index) => keyRegister(builders[index], value, coding));
    const machine = keys[0].type;
    const range = column.unbounded ? FULL_RANGE[machine] : keys.map((key) => key.range).reduce(hull);
    const nullable = shape.nullable && column.nullIsValue;
    const reversible = coding !== undefined || comparable(builders[0], values[0]) === values[0].data;
    const packed: PackedColumn = { type: shape.type, coding, machine, range, nullable, reversible, pieces: [] };
    if (machine !== 'str' && fitsOnePiece(range, nullable)) {
      packed.pieces.push(
        this.place(new Piece(range, descending, nullable ? (nullsFirst ? 'first' : 'last') : undefined)),
      );
      return packed;
    }
    packed.nullText = nullable && !ordered && shape.type.id === 'VARCHAR';
    if (nullable && !packed.nullText) packed.flag = this.place(new Piece(BOOLEAN_RANGE, !nullsFirst, undefined));
    if (machine === 'str') {
      packed.textPart = this.addPart('str', descending);
      if (ordered) this.openWord = undefined;
    } else {
      const halves = fitsOnePiece(range, false)
        ? [range]
        : [{ min: range.min >> 64n, max: range.max >> 64n }, LOW_HALF];
      for (const half of halves) packed.pieces.push(this.place(new Piece(half, descending, undefined)));
    }
    return packed;
  }

  /** Earlier pieces move up to make room, so that they weigh more. */
  private place(piece: Piece): Piece {
    if (piece.bits === 0) return piece;
    let neighbours = this.openWord === undefined ? undefined : this.words.get(this.openWord);
    if (this.openWord === undefined || !neighbours || this.parts[this.openWord].bits + piece.bits > 64) {
      this.openWord = this.addPart('i64', false);
      neighbours = [];
      this.words.set(this.openWord, neighbours);
    }
    for (const earlier of neighbours) earlier.shift += piece.bits;
    neighbours.push(piece);
    piece.word = this.openWord;
    this.parts[piece.word].bits += piece.bits;
    return piece;
  }

  private addPart(type: KeyPart['type'], descending: boolean): number {
    this.parts.push({ type, offset: this.end, descending, bits: 0 });
    this.end += WIDTH[type];
    return this.parts.length - 1;
  }
}
