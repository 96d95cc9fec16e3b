import { MorselError } from '../errors.ts';
import type { ParameterId, TypedValue } from '../plan/bind/bound.ts';
import { tokenize } from '../sql/lexer.ts';
import { parameterOf } from '../types/js-value-parameter.ts';
import { show } from './options.ts';

export type ParameterValue = null | boolean | number | bigint | string | Date | Uint8Array | readonly ParameterValue[];

/** An array for `$1` and `?`, or an object for `$name`. */
export type ParameterValues = readonly unknown[] | Readonly<Record<string, unknown>>;

/** A value that has its SQL type already, such as a DECIMAL, which no JavaScript value stands for. */
export class TypedParameter {
  readonly typed: TypedValue;

  constructor(typed: TypedValue) {
    this.typed = typed;
  }
}

/** The parameters of one run, each converted when it is first asked for. */
export class Parameters {
  /** How many were given by position. */
  readonly count: number;
  private readonly given: ParameterValues;
  private converted: Map<ParameterId, TypedValue> | undefined;

  constructor(given: ParameterValues) {
    if (typeof given !== 'object' || given === null) {
      throw new MorselError('INPUT', `Parameters must be an array or an object, not ${show(given)}.`);
    }
    this.given = given;
    this.count = Array.isArray(given) ? given.length : 0;
  }

  readonly get = (id: ParameterId): TypedValue | undefined => {
    let typed = this.converted?.get(id);
    if (typed || !this.has(id)) return typed;
    const value = (this.given as Record<ParameterId, unknown>)[typeof id === 'number' ? id - 1 : id];
    if (value === undefined) throw new MorselError('INPUT', `Parameter $${id} is undefined. Pass null for NULL.`);
    typed = value instanceof TypedParameter ? value.typed : parameterOf(value);
    this.converted ??= new Map();
    this.converted.set(id, typed);
    return typed;
  };

  /** Fails unless the text and the values match, so that no statement of a text runs with the wrong ones. */
  checkAgainst(text: string): void {
    if (this.count === 0 && !/[$?]/.test(text)) return;
    const used = new Set<ParameterId>();
    for (const token of tokenize(text)) {
      if (token.kind !== 'parameter') continue;
      const id = token.index || token.value;
      used.add(id);
      if (this.has(id)) continue;
      const form = typeof id === 'number' ? `an array of at least ${id}` : `an object with the key "${id}"`;
      const span = { start: token.start, end: token.end };
      throw new MorselError('BIND', `Parameter $${id} has no value. Pass the parameters as ${form}.`, { span });
    }
    for (let position = 1; position <= this.count; position++) {
      if (used.has(position)) continue;
      const hint = 'A parameter inside quotes or a comment does not count.';
      throw new MorselError(
        'BIND',
        `A value was given for parameter $${position}, which the SQL does not use. ${hint}`,
      );
    }
  }

  private has(id: ParameterId): boolean {
    return typeof id === 'number' ? id <= this.count : !Array.isArray(this.given) && Object.hasOwn(this.given, id);
  }
}
