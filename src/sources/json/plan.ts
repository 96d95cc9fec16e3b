import type { Spec } from '../../bytecode/program.ts';
import { machineType, typeName } from '../../types/sql-type.ts';
import { readingSpec } from '../csv/readings.ts';
import type { Layout } from './layout.ts';
import type { Settings } from './options.ts';
import type { Reading } from './readings.ts';

/** What native/formats/json/node.cpp makes a node of. */
type Plan = { readonly [key: string]: Spec };

interface Site {
  readonly key: string;
  readonly position: number;
  /** For messages. */
  readonly column: string;
  readonly path: string;
}

const REPEATS = ['error', 'first', 'last'];
const LONGEST_TYPE_NAME = 200;

function shownType({ kind, type }: Reading): string {
  if (kind === 'blank') return 'NULL';
  const name = typeName(type);
  return name.length > LONGEST_TYPE_NAME ? type.id : name;
}

function planOf(reading: Reading, site: Site): Plan {
  const { kind, type, isGuessed, spelling, item, members } = reading;
  const within = (part: Reading, step: string, key = '', position = 0) =>
    planOf(part, { key, position, column: site.column, path: site.path + step });
  return {
    ...{ ...site, kind, isGuessed, machine: machineType(type), typeName: shownType(reading) },
    parser: spelling && readingSpec(spelling),
    item: item && within(item, '[]'),
    members: members?.map(({ key, name, reading }, position) => within(reading, `.${name}`, key, position)),
  };
}

/** The `Decoding` for native/formats/json/decoder.cpp. `positions` has the layout's column for each of the scan's. */
export function decodingOf(layout: Layout, positions: readonly (number | undefined)[], settings: Settings): Spec {
  const { hasRecords, isNamed } = layout;
  const outputs = new Map(positions.map((column, output) => [column, output]));
  const members = layout.members.map(({ key, name, reading }, column): Plan => {
    const position = outputs.get(column);
    if (position === undefined) return { kind: 'unread', key };
    return planOf(reading, { key, position, column: name, path: name });
  });
  const record = { kind: 'object', key: '', position: 0, column: '', path: '', machine: 'str', isGuessed: !isNamed };
  return {
    root: hasRecords ? { ...record, members } : members[0],
    hasRecords,
    repeats: REPEATS.indexOf(settings.duplicateKeys ?? 'error'),
  };
}
