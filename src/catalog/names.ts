import { MorselError, type Span } from '../errors.ts';

export { suggestion } from '../suggestion.ts';

/** Names match in any letter case. */
export const foldName = (name: string): string => name.toLowerCase();

export const sameName = (a: string, b: string): boolean => a === b || foldName(a) === foldName(b);

export function bindError(message: string, span?: Span): MorselError {
  return new MorselError('BIND', message, { span });
}

/** Named things, found in any letter case. */
export class NameMap<Item extends { readonly name: string }> {
  private readonly items = new Map<string, Item>();

  constructor(items: Iterable<Item> = []) {
    for (const item of items) this.set(item);
  }

  get(name: string): Item | undefined {
    return this.items.get(foldName(name));
  }

  set(item: Item): void {
    this.items.set(foldName(item.name), item);
  }

  delete(name: string): void {
    this.items.delete(foldName(name));
  }

  values(): Item[] {
    return [...this.items.values()];
  }

  names(): string[] {
    return this.values().map(({ name }) => name);
  }
}

/** The names with `_1`, `_2` and so on after those that repeat. */
export function distinctNames(names: readonly string[]): string[] {
  const nextSuffix = new Map<string, number>();
  return names.map((name) => {
    let unique = name;
    let suffix = nextSuffix.get(foldName(name));
    if (suffix !== undefined) {
      do unique = `${name}_${suffix++}`;
      while (nextSuffix.has(foldName(unique)));
      nextSuffix.set(foldName(name), suffix);
    }
    nextSuffix.set(foldName(unique), 1);
    return unique;
  });
}
