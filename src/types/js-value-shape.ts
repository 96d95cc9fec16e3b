import { types } from 'node:util';
import { contains, FULL_RANGE } from '../bytecode/machine.ts';
import { LARGEST_EXACT_INTEGER } from './js-value.ts';
import * as sql from './sql-type.ts';

/** Values of different kinds cannot share a column. A bigint is a `number` here. */
export type Kind = 'null' | 'boolean' | 'number' | 'string' | 'Date' | 'Uint8Array' | 'array' | 'object' | 'Map';

/** Also what ends the walk of a value that contains itself. */
export const DEEPEST_NESTING = 64;
const MOST_FIELDS = 16384;

/** A value that has no SQL form. Whoever catches it knows the row or the parameter. */
export class UnfitValue extends Error {
  readonly path: string;

  constructor(path: string, problem: string) {
    super(problem);
    this.path = path;
  }
}

export const isFloatArray = (value: unknown): boolean => types.isFloat64Array(value) || types.isFloat32Array(value);

/** The tag tells apart the built-in classes, whose contents are not properties. */
const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice('[object '.length, -1);

function objectKind(value: object): Kind | undefined {
  if (value.constructor === Object) return 'object';
  if (Array.isArray(value)) return 'array';
  if (value instanceof Date || types.isDate(value)) return 'Date';
  if (types.isTypedArray(value)) return types.isUint8Array(value) ? 'Uint8Array' : 'array';
  if (types.isMap(value)) return 'Map';
  return tagOf(value) === 'Object' ? 'object' : undefined;
}

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || types.isTypedArray(value);

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && objectKind(value) === 'object';

export function describeValue(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return withArticle(typeof value === 'object' ? tagOf(value) : typeof value);
}

const withArticle = (noun: string): string => `${/^[aeio]/i.test(noun) ? 'an' : 'a'} ${noun}`;

/** The SQL type that holds every JavaScript value seen so far in one place: a column, or a part of its values. */
export class Shape {
  readonly path: string;
  kind: Kind = 'null';
  private readonly depth: number;
  private readonly children = new Map<string, Shape>();
  private needsDouble = false;
  private needs128Bits = false;
  private inexactAsDouble: bigint | undefined;

  constructor(path: string, depth = 0) {
    if (depth > DEEPEST_NESTING) {
      const column = path.replace(/[.[].*/s, '');
      throw new UnfitValue(column, `the value contains itself, or is nested more than ${DEEPEST_NESTING} deep`);
    }
    this.path = path;
    this.depth = depth;
  }

  /** Widens the shape to hold the value, apart from its parts, and gives the value's kind. Strings need `requireText`. */
  observe(value: unknown): Kind {
    if (typeof value === 'number') {
      if (!this.needsDouble && !(Number.isInteger(value) && Math.abs(value) <= LARGEST_EXACT_INTEGER)) {
        this.requireDouble();
      }
      return this.require('number');
    }
    if (typeof value === 'string') return this.require('string');
    if (typeof value === 'boolean') return this.require('boolean');
    if (value === null || value === undefined) return 'null';
    if (typeof value !== 'bigint') return this.observeObject(value);
    this.observeBigint(value);
    return this.require('number');
  }

  requireText(value: string): void {
    if (!value.isWellFormed())
      this.refuse('the string has half of a surrogate pair, which is not text. Mend it with toWellFormed()');
  }

  /** The field of an object, the `item` of an array, or the `key` or `value` of a Map. */
  child(name: string): Shape {
    let child = this.children.get(name);
    if (!child) {
      if (this.children.size >= MOST_FIELDS) {
        this.refuse(`there are more than ${MOST_FIELDS} different keys. Use a Map for keys that are data`);
      }
      const fieldPath = this.path ? `${this.path}.${name}` : name;
      child = new Shape(this.kind === 'array' ? `${this.path}[]` : fieldPath, this.depth + 1);
      this.children.set(name, child);
    }
    return child;
  }

  requireDouble(): void {
    this.needsDouble = true;
    if (this.inexactAsDouble === undefined) return;
    const problem = `the bigint ${this.inexactAsDouble} would be rounded, since other values here need DOUBLE`;
    this.refuse(`${problem}. Make them all numbers or all whole`);
  }

  refuse(problem: string): never {
    throw new UnfitValue(this.path, problem);
  }

  /** In the order in which they first appeared. */
  get fields(): sql.Field[] {
    return Array.from(this.children, ([name, { type }]) => ({ name, type }));
  }

  get type(): sql.SqlType {
    switch (this.kind) {
      case 'null':
        return sql.NULL;
      case 'boolean':
        return sql.BOOLEAN;
      case 'number':
        return this.needsDouble ? sql.DOUBLE : this.needs128Bits ? sql.HUGEINT : sql.BIGINT;
      case 'string':
        return sql.VARCHAR;
      case 'Date':
        return sql.TIMESTAMP;
      case 'Uint8Array':
        return sql.BLOB;
      case 'array':
        return sql.listOf(this.child('item').type);
      case 'object':
        return sql.structOf(this.fields);
      default:
        return sql.mapOf(this.child('key').type, this.child('value').type);
    }
  }

  private require(kind: Kind): Kind {
    if (this.kind === kind) return kind;
    if (this.kind !== 'null') {
      this.refuse(`${withArticle(kind)} follows ${withArticle(this.kind)}. Convert the values to one type`);
    }
    this.kind = kind;
    return kind;
  }

  private observeBigint(value: bigint): void {
    if (value >= -LARGEST_EXACT_INTEGER && value <= LARGEST_EXACT_INTEGER) return;
    const point = { min: value, max: value };
    if (!contains(FULL_RANGE.i128, point)) this.refuse('the bigint needs more than 128 bits. Pass it as a string');
    this.needs128Bits ||= !contains(FULL_RANGE.i64, point);
    if (this.inexactAsDouble === undefined && BigInt(Number(value)) !== value) this.inexactAsDouble = value;
    if (this.needsDouble) this.requireDouble();
  }

  private observeObject(value: unknown): Kind {
    const kind = typeof value === 'object' && value !== null ? objectKind(value) : undefined;
    if (!kind) this.refuse(`${describeValue(value)} has no SQL type. Convert it to a plain value`);
    if (kind === 'Date' && Number.isNaN((value as Date).getTime()))
      this.refuse('the Date is invalid. Use null for none');
    this.require(kind);
    if (kind === 'array' && !Array.isArray(value) && isFloatArray(value)) this.child('item').requireDouble();
    return kind;
  }
}
