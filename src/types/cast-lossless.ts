import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { type ErrorCode, MorselError } from '../errors.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import { bindScalar } from '../functions/registry.ts';
import { lowerCast } from './cast.ts';
import { canCast, matchFields } from './coercion.ts';
import { isExact, scaleOf } from './exact.ts';
import * as sql from './sql-type.ts';
import { constantValue, type Value } from './value.ts';

const BELOW_MICROSECONDS = String.raw`:\d+\.\d{6}\d*[1-9]|\.\d{6}\d*[1-9]\d*\s*[sS]`;
const OFFSET_FROM_UTC = String.raw`:[\d.]+\s*[+-][0:]*[1-9]`;
/** As results give an INTERVAL. */
const ISO_INTERVAL = String.raw`^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?$`;
/** `<` and `>` enclose each part, so that those with no number can be taken out. */
const ISO_PARTS = String.raw`<\1 years><\2 months><\3 days><\4 hours><\5 minutes><\6 seconds>`;

/** How a failure is reported. `subject` starts its sentence. */
interface Blame {
  readonly code: ErrorCode;
  readonly subject: string;
}

/** Casts values to the type of a column, and fails where that would round or drop any part of one. */
export class LosslessCast {
  private readonly column: sql.Field;
  private readonly settings: FunctionSettings;
  private readonly inUtc: FunctionSettings;
  private readonly areTimestampsUtc: boolean;
  private readonly blame: Blame;

  constructor(column: sql.Field, settings: FunctionSettings, areTimestampsUtc: boolean, blame?: Blame) {
    this.column = column;
    this.settings = settings;
    this.inUtc = { ...settings, timeZone: 'UTC' };
    this.areTimestampsUtc = areTimestampsUtc;
    this.blame = blame ?? { code: 'CONVERSION', subject: `Column "${column.name}" is ${sql.typeName(column.type)}` };
  }

  readonly lower = (b: Builder, value: Value, to: sql.SqlType = this.column.type): Value => {
    const from = value.type;
    const settings = from.id === 'TIMESTAMP' && this.areTimestampsUtc ? this.inUtc : this.settings;
    this.checkTypes(from, to);
    if (sql.isFloating(from) && to.id === 'VARCHAR') {
      // A whole number comes as a float where another row has a fraction, and that must not change its text.
      return this.withPattern(b, 'regexp_replace', this.attempt(b, value, to), '\\.0$', '');
    }
    if (from.id === 'NULL' || to.id === 'VARCHAR' || sql.isNested(to) || sql.sameType(from, to)) {
      return lowerCast(b, value, to, { orNull: false, settings, castPart: this.lower });
    }
    const source = this.spelledFor(b, value, to);
    const result = this.attempt(b, source, to, settings);
    const describe = (problem: string) => `${this.blame.subject}, and a ${sql.typeName(from)} value for it ${problem}.`;
    const unfit = from.id === 'VARCHAR' ? 'cannot be read as that' : 'is out of range';
    b.fail(b.and(value.valid, b.not(result.valid)), this.blame.code, describe(unfit));
    b.under(result.valid, () => {
      const message = `${describe('would be rounded or cut')} Round it first, or declare a wider type.`;
      b.fail(b.not(this.isKept(b, source, result)), this.blame.code, message);
    });
    return result;
  };

  /** The value in a form that the cast reads. */
  private spelledFor(b: Builder, value: Value, to: sql.SqlType): Value {
    // A float stands for its shortest decimal, which multiplying by a power of ten would miss.
    if (sql.isFloating(value.type) && to.id === 'DECIMAL') return this.attempt(b, value, sql.VARCHAR);
    if (value.type.id !== 'VARCHAR' || to.id !== 'INTERVAL') return value;
    const isIso = this.withPattern(b, 'regexp_matches', value, ISO_INTERVAL).data;
    const parts = this.withPattern(b, 'regexp_replace', value, ISO_INTERVAL, ISO_PARTS);
    const words = this.withPattern(b, 'regexp_replace', parts, '< \\w+>|[<>]', ' ', 'g');
    return { ...value, data: b.select(isIso, words.data, value.data) };
  }

  private checkTypes(from: sql.SqlType, to: sql.SqlType): void {
    const refuse = (problem: string) => {
      throw new MorselError('CONVERSION', `${this.blame.subject}, and ${problem}`, {
        detail: { column: this.column.name },
      });
    };
    if (!canCast(from, to, 'explicit')) refuse(`cannot take ${sql.typeName(from)} values. Convert them.`);
    if (from.id !== 'STRUCT' || to.id !== 'STRUCT') return;
    const matched = matchFields(from.fields, to.fields);
    const extra = from.fields.find((field) => !matched?.includes(field));
    if (extra) refuse(`has no field "${extra.name}". Leave it out.`);
  }

  private attempt(b: Builder, value: Value, to: sql.SqlType, settings = this.settings): Value {
    return lowerCast(b, value, to, { orNull: true, settings });
  }

  private isKept(b: Builder, value: Value, result: Value): Register {
    const [from, to] = [value.type, result.type];
    if (sql.isFloating(to) && from.id === 'VARCHAR') {
      const isInfinite = b.equal(b.unary('absolute', b.convert(result.data, 'f64')), Number.POSITIVE_INFINITY);
      return b.not(b.and(isInfinite, this.withPattern(b, 'regexp_matches', value, '\\d').data));
    }
    // Whoever declares a float asks for the nearest one, but an integer is a count or a key.
    if (sql.isFloating(to) && !sql.isIntegral(from)) return b.true;
    if (from.id === 'VARCHAR') return this.isWhollyRead(b, value, result);
    if (to.id === 'TIMESTAMPTZ' || (from.id === 'TIMESTAMPTZ' && to.id === 'TIMESTAMP')) return b.true;
    const back = this.attempt(b, result, from);
    return b.and(back.valid, b.equal(back.data, value.data));
  }

  private isWhollyRead(b: Builder, text: Value, result: Value): Register {
    const to = result.type;
    if (isExact(to)) return b.call('number.fits_scale', [text.data], 'bool', { scale: scaleOf(to), target: to.id });
    if (to.id !== 'DATE' && to.id !== 'INTERVAL' && !to.id.startsWith('TIME')) return b.true;
    const lost = to.id === 'TIME' ? `${BELOW_MICROSECONDS}|${OFFSET_FROM_UTC}` : BELOW_MICROSECONDS;
    const keepsDigits = b.not(this.withPattern(b, 'regexp_matches', text, lost).data);
    if (to.id === 'INTERVAL' || to.id === 'TIMESTAMPTZ') return keepsDigits;
    // As an instant, the text keeps the date, time of day and offset that the narrower type would pass over.
    const [whole, kept] = [text, result].map((value) => this.attempt(b, value, sql.TIMESTAMPTZ, this.inUtc));
    return b.and(keepsDigits, b.or(b.not(whole.valid), b.and(kept.valid, b.equal(whole.data, kept.data))));
  }

  private withPattern(b: Builder, name: string, text: Value, ...constants: string[]): Value {
    const args = [undefined, ...constants].map((value) => ({ type: sql.VARCHAR, constant: () => value }));
    const values = constants.map((value) => constantValue(b, sql.VARCHAR, value));
    return bindScalar(name, args, { settings: this.settings }).lower(b, [text, ...values]);
  }
}
