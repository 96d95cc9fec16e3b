import { sameName } from '../../catalog/names.ts';
import type { FileColumn } from '../files/format.ts';
import type { Settings } from './options.ts';
import { guessedReading, hasFields, type Member, membersOf, namedReading } from './readings.ts';
import { Kind, type Shape } from './shape.ts';

/** How records become rows. */
export interface Layout {
  /** Whether each key is a column. If not, each record is the value of the only column. */
  readonly hasRecords: boolean;
  /** Whether the columns were named, so that other keys are not wanted. */
  readonly isNamed: boolean;
  readonly members: readonly Member[];
  readonly columns: readonly FileColumn[];
}

const ONLY_COLUMN = 'json';

export function layoutWith(members: readonly Member[], { hasRecords, isNamed }: Omit<Layout, 'members' | 'columns'>) {
  const columns = members.map(({ name, reading: { type, isGuessed, kind } }) => ({
    name,
    type,
    isGuessed,
    keepsQuotes: kind === 'json',
  }));
  return { hasRecords, isNamed, members, columns };
}

export function layoutOf(shape: Shape, settings: Settings): Layout {
  const { columns, types = new Map(), skipsBrokenRecords } = settings;
  const hasObjects = (shape.kinds & Kind.object) !== 0;
  if (columns) {
    const named = Array.from(columns, ([key, type]) => [key, namedReading(type, settings)] as const);
    const hasRecords = settings.hasRecords ?? (columns.size > 1 || hasObjects || shape.kinds === 0);
    return layoutWith(membersOf(named), { hasRecords, isNamed: true });
  }

  const mayHaveRecords = settings.hasRecords ?? (shape.kinds === Kind.object || (hasObjects && !!skipsBrokenRecords));
  const hasRecords = mayHaveRecords && hasFields(shape);
  const found = hasRecords ? shape.members : [[ONLY_COLUMN, shape] as const];
  const members = membersOf(found.map(([key, member]) => [key, guessedReading(member, settings)]));
  for (const [name, type] of types) {
    const reading = namedReading(type, settings);
    const exact = members.findIndex(({ key }) => key === name);
    const position = exact >= 0 ? exact : members.findIndex((member) => sameName(member.name, name));
    // A key that the sample lacks may still come.
    if (position >= 0) members[position] = { ...members[position], reading };
    else if (hasRecords) members.push({ key: name, name, reading });
  }
  return layoutWith(members, { hasRecords, isNamed: false });
}
