import { MorselError } from '../errors.ts';
import { show } from './options.ts';
import type { Query, Row } from './query.ts';

/** A piece of SQL for a template to take as it is, with a `?` for each value. */
export class Fragment {
  readonly text: string;
  readonly values: readonly unknown[];
  /** Keeps a plain object, which is data, from passing as one in the eyes of the type checker. */
  declare private readonly isFragment: true;

  /** @internal */
  constructor(text: string, values: readonly unknown[] = []) {
    this.text = text;
    this.values = values;
  }
}

/** SQL as a tagged template. Values become parameters, and only queries and fragments are taken as SQL. */
export interface SqlTag {
  <T = Row>(strings: TemplateStringsArray, ...parts: unknown[]): Query<T>;
  /** A name in quotes. Several parts are joined by dots, as in `identifier('sales', 'orders')`. */
  identifier(...parts: [string, ...string[]]): Fragment;
  /** Values and fragments with commas, or another fragment, between them. */
  join(parts: readonly unknown[], separator?: Fragment | Query<unknown>): Fragment;
  /** Text as SQL, with no check at all. Never give it what a user wrote. */
  raw(text: string): Fragment;
}

/** Tells the values that are SQL from those that are data. */
type FragmentOf = (part: unknown) => Fragment | undefined;

function interleave(strings: readonly string[], parts: readonly unknown[], fragmentOf: FragmentOf): Fragment {
  let text = strings[0];
  const values: unknown[] = [];
  for (let index = 0; index < parts.length; index++) {
    const fragment = fragmentOf(parts[index]);
    if (fragment) {
      // A line comment at the end of a fragment must not swallow what follows it.
      text += fragment.text.includes('--') ? `${fragment.text}\n` : fragment.text;
      for (const value of fragment.values) values.push(value);
    } else {
      text += '?';
      values.push(parts[index]);
    }
    text += strings[index + 1];
  }
  return new Fragment(text, values);
}

function refuse(message: string): never {
  throw new MorselError('INPUT', message);
}

function identifier(...parts: string[]): Fragment {
  if (parts.length === 0 || parts.some((part) => typeof part !== 'string' || part === '')) {
    refuse(`db.sql.identifier takes strings that are not empty, not ${show(parts)}.`);
  }
  return new Fragment(parts.map((part) => `"${part.replaceAll('"', '""')}"`).join('.'));
}

const raw = (text: string): Fragment =>
  typeof text === 'string' ? new Fragment(text) : refuse(`db.sql.raw takes a string, not ${show(text)}.`);

/** @internal */
export function sqlTag(queryOf: <T>(fragment: Fragment) => Query<T>, nested: FragmentOf): SqlTag {
  const fragmentOf: FragmentOf = (part) => (part instanceof Fragment ? part : nested(part));
  const tag = <T>(strings: TemplateStringsArray, ...parts: unknown[]) => {
    if (!Array.isArray(strings) || !Array.isArray(strings.raw)) {
      refuse('db.sql is a template tag, as in db.sql`SELECT 1`. For a string, use db.query(text).');
    }
    if (strings.includes(undefined as unknown as string)) {
      refuse('The template has an escape that JavaScript cannot read. Double its backslash.');
    }
    return queryOf<T>(interleave(strings, parts, fragmentOf));
  };
  const join = (parts: readonly unknown[], separator: unknown = raw(',')) => {
    if (!Array.isArray(parts)) refuse(`db.sql.join takes an array, not ${show(parts)}.`);
    if (!fragmentOf(separator)) refuse(`A separator is a fragment, such as db.sql\`OR\`, not ${show(separator)}.`);
    const separated = Array.from(parts).flatMap((part, index) => (index === 0 ? [part] : [separator, part]));
    return interleave(['', ...separated.map(() => ' ')], separated, fragmentOf);
  };
  return Object.assign(tag, { identifier, join, raw });
}
