/** What a value can be. `Kind` in native/formats/json/survey.cpp has the same bits. */
export const Kind = {
  boolean: 1 << 0,
  /** A double holds it too. */
  exactInteger: 1 << 1,
  longInteger: 1 << 2,
  hugeInteger: 1 << 3,
  fraction: 1 << 4,
  string: 1 << 5,
  array: 1 << 6,
  object: 1 << 7,
  /** A number that no type holds, or nesting that was not looked into. */
  opaque: 1 << 8,
} as const;

/** What the values at one path were seen to be. */
export interface Shape {
  readonly kinds: number;
  /** A bit for each spelling of a date or time that some string does not have. */
  readonly misspelled: number;
  /** Values other than null. */
  readonly count: number;
  readonly element?: Shape | undefined;
  /** In the order in which the keys came. */
  readonly members: readonly (readonly [key: string, shape: Shape])[];
  /** The values of keys that were too many to be told apart. */
  readonly rest?: Shape | undefined;
}

export const NOTHING: Shape = { kinds: 0, misspelled: 0, count: 0, members: [] };

/** The shape of all their values together. */
export function merge(shapes: readonly Shape[]): Shape {
  if (shapes.length <= 1) return shapes[0] ?? NOTHING;
  const byKey = new Map<string, Shape[]>();
  for (const { members } of shapes) {
    for (const [key, shape] of members) byKey.get(key)?.push(shape) ?? byKey.set(key, [shape]);
  }
  const mergeParts = (part: 'element' | 'rest') => {
    const parts = shapes.flatMap((shape) => shape[part] ?? []);
    return parts.length > 0 ? merge(parts) : undefined;
  };
  return {
    kinds: shapes.reduce((all, { kinds }) => all | kinds, 0),
    misspelled: shapes.reduce((all, { misspelled }) => all | misspelled, 0),
    count: shapes.reduce((all, { count }) => all + count, 0),
    element: mergeParts('element'),
    members: Array.from(byKey, ([key, group]) => [key, merge(group)]),
    rest: mergeParts('rest'),
  };
}

/** The shape of the objects' values, whatever their keys. */
export const valuesOf = ({ members, rest = NOTHING }: Shape): Shape =>
  merge([rest, ...members.map(([, shape]) => shape)]);
