import { MorselError } from '../errors.ts';
import { isRecord, UnfitValue } from '../types/js-value-shape.ts';
import { type Field, isIntegral, rangeOf, type SqlType, typeName } from '../types/sql-type.ts';
import type { JsonSchema } from './provider.ts';

/** How to ask a model for a value as JSON, and how to read what it says. */
export interface Form {
  readonly schema: JsonSchema;
  /** The value as a JavaScript function would give it. Throws `UnfitValue`. */
  read(json: unknown, path: string): unknown;
}

/** A number of JSON with all of its digits. */
class Digits {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** `convert` gives undefined for what does not fit. */
function leaf(schema: JsonSchema, expected: string, convert: (json: unknown) => unknown): Form {
  return {
    schema,
    read(json, path) {
      const value = convert(json);
      if (value === undefined) throw new UnfitValue(path, `it is not ${expected}`);
      return value;
    },
  };
}

const ifMatches = (pattern: RegExp, json: unknown): string | undefined =>
  json instanceof Digits && pattern.test(json.text) ? json.text : undefined;

function wholeNumbers(type: SqlType): Form {
  const { min, max } = rangeOf(type);
  return leaf({ type: 'integer' }, `a whole number from ${min} to ${max}`, (json) => {
    const digits = ifMatches(/^-?\d+(\.0+)?$/, json);
    const value = digits === undefined ? undefined : BigInt(digits.split('.')[0]);
    return value !== undefined && value >= min && value <= max ? value : undefined;
  });
}

function decimals(precision: number, scale: number): Form {
  const pattern = new RegExp(`^-?(0|\\d{0,${precision - scale}})(\\.\\d{0,${scale}}0*)?$`);
  const expected = `a number with at most ${precision - scale} digits before the point and ${scale} after it`;
  return leaf({ type: 'number' }, expected, (json) => ifMatches(pattern, json));
}

function times(layout: string, pattern: RegExp): Form {
  return leaf({ type: 'string', description: layout }, `a valid ${layout}`, (json) => {
    if (typeof json !== 'string' || !pattern.test(json)) return undefined;
    const day = json.slice(0, 10);
    return new Date(day).toJSON()?.startsWith(day) ? json : undefined;
  });
}

export const YES_OR_NO = leaf({ type: 'boolean' }, 'true or false', (json) =>
  typeof json === 'boolean' ? json : undefined,
);

export const oneOf = (labels: readonly string[]): Form =>
  leaf({ type: 'string', enum: labels }, 'one of the labels', (json) => labels.find((label) => label === json));

export function objectOf(fields: readonly (readonly [name: string, form: Form])[]): Form {
  const properties = Object.fromEntries(fields.map(([name, { schema }]) => [name, schema]));
  return {
    schema: { type: 'object', properties, required: Object.keys(properties), additionalProperties: false },
    read(json, path) {
      if (!isRecord(json) || json instanceof Digits) throw new UnfitValue(path, 'it is not an object');
      const entries = fields.map(([name, form]) => {
        const place = path ? `${path}.${name}` : name;
        if (!Object.hasOwn(json, name)) throw new UnfitValue(place, 'it is missing');
        return [name, form.read(json[name], place)];
      });
      return Object.fromEntries(entries);
    },
  };
}

function listOf(element: Form): Form {
  return {
    schema: { type: 'array', items: element.schema },
    read(json, path) {
      if (!Array.isArray(json)) throw new UnfitValue(path, 'it is not an array');
      return json.map((item) => element.read(item, `${path}[]`));
    },
  };
}

/** For a form whose schema has no null: a server may ignore that, and the instructions ask for null. */
const takingNull = ({ schema, read }: Form): Form => ({
  schema,
  read: (json, path) => (json === null ? null : read(json, path)),
});

const orNull = ({ schema, read }: Form): Form =>
  takingNull({ schema: { ...schema, type: [schema.type, 'null'] }, read });

const fieldForm = ({ name, type }: Field) => [name, formOf(type)] as const;

/** Any field may be null. Fails for a type that JSON has no plain form of. */
export function formOf(type: SqlType): Form {
  if (isIntegral(type)) return orNull(wholeNumbers(type));
  switch (type.id) {
    case 'BOOLEAN':
      return orNull(YES_OR_NO);
    case 'VARCHAR':
      return orNull(
        leaf({ type: 'string' }, 'a string', (json) => (typeof json === 'string' ? json.toWellFormed() : undefined)),
      );
    case 'FLOAT':
    case 'DOUBLE':
      return orNull(
        leaf({ type: 'number' }, `a number that ${type.id} holds`, (json) => {
          const value = json instanceof Digits ? Number(json.text) : Number.NaN;
          return Number.isFinite(type.id === 'FLOAT' ? Math.fround(value) : value) ? value : undefined;
        }),
      );
    case 'DECIMAL':
      return orNull(decimals(type.precision, type.scale));
    case 'DATE':
      return orNull(times('date as YYYY-MM-DD', /^\d{4}-\d\d-\d\d$/));
    case 'TIMESTAMP':
      return orNull(
        times('time as YYYY-MM-DD hh:mm:ss', /^\d{4}-\d\d-\d\d[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?Z?$/),
      );
    case 'LIST':
      return takingNull(listOf(formOf(type.element)));
    case 'STRUCT':
      return takingNull(objectOf(type.fields.map(fieldForm)));
    default: {
      const advice = 'Ask for text, numbers, booleans, dates or timestamps, or lists and structs of them.';
      throw new MorselError('UNSUPPORTED', `A model cannot give ${typeName(type)}. ${advice}`);
    }
  }
}

/** Some models put their reasoning first. */
const withoutThoughts = (reply: string): string => reply.replace(/^\s*<think>.*?(<\/think>|$)/s, '').trim();

/** What is in a reply's first whole block of code. */
export const codeIn = (reply: string): string | undefined =>
  /^```\w*[ \t]*\n(.*?)\s*```\s*$/ms.exec(withoutThoughts(reply))?.[1];

export const essenceOf = (reply: string): string => codeIn(reply) ?? withoutThoughts(reply);

export function readReply(reply: string, form: Form): unknown {
  const keepDigits = (_: string, value: unknown, context?: { source: string }) =>
    typeof value === 'number' && context ? new Digits(context.source) : value;
  let json: unknown;
  try {
    json = JSON.parse(essenceOf(reply), keepDigits);
  } catch {
    throw new UnfitValue('', 'it is not JSON');
  }
  return form.read(json, '');
}
