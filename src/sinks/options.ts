import { bindError, foldName, suggestion } from '../catalog/names.ts';
import type { OptionValue } from '../catalog/relation.ts';

/** The options of one COPY. Each is asked for by all its spellings, and whatever nobody asks for is an error. */
export class CopyOptions {
  private readonly values: Readonly<Record<string, OptionValue>>;
  private readonly known = new Set<string>();

  constructor(values: Readonly<Record<string, OptionValue>>) {
    this.values = values;
  }

  /** `parse` gives undefined for a value that the option does not take. */
  take<T>(spellings: string, takes: string, parse: (value: OptionValue) => T | undefined): T | undefined {
    const names = spellings.split(' ');
    for (const name of names) this.known.add(name);
    const [name, other] = names.filter((spelling) => Object.hasOwn(this.values, spelling));
    if (name === undefined) return undefined;
    if (other) throw bindError(`${name.toUpperCase()} and ${other.toUpperCase()} are one option. Give it once.`);
    const parsed = parse(this.values[name]);
    if (parsed !== undefined) return parsed;
    throw bindError(`The option ${name.toUpperCase()} takes ${takes}, not ${JSON.stringify(this.values[name])}.`);
  }

  flag(spellings: string): boolean | undefined {
    return this.take(spellings, 'TRUE or FALSE', (value) => {
      const word = foldName(String(value));
      return ['true', '1', 'on'].includes(word) || (['false', '0', 'off'].includes(word) ? false : undefined);
    });
  }

  text(spellings: string, takes = 'text', pattern = /^/): string | undefined {
    return this.take(spellings, takes, (value) =>
      typeof value === 'string' && pattern.test(value) ? value : undefined,
    );
  }

  integer(spellings: string, min: number, max = Number.MAX_SAFE_INTEGER): number | undefined {
    const takes = `a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}`;
    return this.take(spellings, takes, (value) => {
      const number = typeof value === 'number' || (typeof value === 'string' && value) ? Number(value) : Number.NaN;
      return Number.isInteger(number) && number >= min && number <= max ? number : undefined;
    });
  }

  choice<T>(spellings: string, choices: Readonly<Record<string, T>>): T | undefined {
    return this.take(spellings, `one of ${Object.keys(choices).join(', ')}`, (value) => {
      const word = foldName(String(value));
      return Object.hasOwn(choices, word) ? choices[word] : undefined;
    });
  }

  /** The positions of the columns that an option names, or of all of them for `*`. */
  columns(option: string, names: readonly string[]): number[] | undefined {
    return this.take(option, 'the names of columns', (value) => {
      if (value === '*') return [...names.keys()];
      const listed = [value].flat();
      if (listed.length === 0 || !listed.every((name) => typeof name === 'string')) return undefined;
      return positionsOf(listed, names, option.toUpperCase());
    });
  }

  refuseOthers(format: string): void {
    const unknown = Object.keys(this.values).find((name) => !this.known.has(name));
    if (unknown === undefined) return;
    const known = [...this.known].map((name) => name.toUpperCase());
    throw bindError(`COPY has no option ${unknown.toUpperCase()} for ${format}.${suggestion(unknown, known)}`);
  }
}

export function positionsOf(listed: readonly string[], names: readonly string[], place: string): number[] {
  const positions = new Map(names.map((name, position) => [foldName(name), position]));
  const seen = new Set<number>();
  for (const name of listed) {
    const position = positions.get(foldName(name));
    if (position === undefined) throw bindError(`${place} names no column: "${name}".${suggestion(name, names)}`);
    if (seen.has(position)) throw bindError(`${place} names the column "${name}" twice.`);
    seen.add(position);
  }
  return [...seen];
}
