import { MorselError } from '../errors.ts';

/** SQL with a `?` for each value. */
export interface Fragment {
  readonly text: string;
  readonly values: readonly unknown[];
}

/** Joins the parts of a tagged template. `fragmentOf` tells the values that are SQL from those that are data. */
export function joinTemplate(
  strings: TemplateStringsArray,
  parts: readonly unknown[],
  fragmentOf: (part: unknown) => Fragment | undefined,
): Fragment {
  if (!Array.isArray(strings) || !Array.isArray(strings.raw)) {
    throw new MorselError(
      'INPUT',
      'db.sql is a template tag, as in db.sql`SELECT 1`. For a string, use db.query(text).',
    );
  }
  if (strings.includes(undefined as unknown as string)) {
    throw new MorselError('INPUT', 'The template has an escape that JavaScript cannot read. Double its backslash.');
  }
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
  return { text, values };
}
