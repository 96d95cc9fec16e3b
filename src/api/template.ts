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
  /** Values and fragments with commas, or another fragment, between them. With AND or OR, each is in parentheses. */
  join(parts: readonly unknown[], separator?: Fragment | Query<unknown>): Fragment;
  /** Text as SQL, with no check at all. Never give it what a user wrote. */
  raw(text: string): Fragment;
}

/** Tells the values that are SQL from those that are data. */
type FragmentOf = (part: unknown) => Fragment | undefined;

/** Two pieces of SQL must not meet in the start of a comment, as `1 -` and `-1` would. */
const joint = (before: string, after: string) =>
  (after[0] === '-' && before.endsWith('-')) || (after[0] === '*' && before.endsWith('/')) ? ' ' : '';

function interleave(strings: readonly string[], parts: readonly unknown[], fragmentOf: FragmentOf): Fragment {
  let text = strings[0];
  const values: unknown[] = [];
  for (let index = 0; index < parts.length; index++) {
    const fragment = fragmentOf(parts[index]);
    if (fragment) {
      // A line comment at the end of a fragment must not swallow what follows it.
      const end = fragment.text.includes('--') ? '\n' : '';
      text += joint(text, fragment.text) + fragment.text + end;
      text += joint(text, strings[index + 1]);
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
    const between =
      fragmentOf(separator) ?? refuse(`A separator is a fragment, such as db.sql\`OR\`, not ${show(separator)}.`);
    // An OR must escape neither from one of the conditions nor from all of them.
    const areConditions = parts.length > 0 && /^\s*(and|or)\s*$/i.test(between.text);
    const enclose = (part: unknown) => interleave(['(', ')'], [part], fragmentOf);
    const separated = Array.from(parts, (part) => [between, areConditions ? enclose(part) : part])
      .flat()
      .slice(1);
    const joined = interleave(['', ...separated.map(() => ' ')], separated, fragmentOf);
    return areConditions ? enclose(joined) : joined;
  };
  return Object.assign(tag, { identifier, join, raw });
}
