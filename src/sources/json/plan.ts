import type { Spec } from '../../bytecode/program.ts';
import { machineType, typeName } from '../../types/sql-type.ts';
import { readingSpec } from '../csv/readings.ts';
import type { FileRead } from '../files/format.ts';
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
const LONGEST_SHOWN = 200;

function shownType({ kind, type }: Reading): string {
  if (kind === 'blank') return 'NULL';
  const name = typeName(type);
  return name.length > LONGEST_SHOWN ? type.id : name;
}

function planOf(reading: Reading, site: Site): Plan {
  const { kind, type, isGuessed, spelling, item, members } = reading;
  const within = (part: Reading, step: string, key = '', position = 0) =>
    planOf(part, {
      key,
      position,
      column: site.column.slice(0, LONGEST_SHOWN),
      path: (site.path + step).slice(0, LONGEST_SHOWN),
    });
  return {
    ...{ ...site, kind, isGuessed, machine: machineType(type), typeName: shownType(reading) },
    parser: spelling && readingSpec(spelling),
    item: item && within(item, '[]'),
    members: members?.map(({ key, name, reading }, position) => within(reading, `.${name}`, key, position)),
  };
}

/** The `Decoding` for native/formats/json/decoder.cpp. */
export function decodingOf(layout: Layout, { positions, wantsEveryColumn }: FileRead, settings: Settings): Spec {
  const { hasRecords, isNamed } = layout;
  const outputs = new Map(positions.map((column, output) => [column, output]));
  const members = layout.members.map(({ key, name, reading }, column): Plan => {
    const position = outputs.get(column);
    if (position === undefined) return { kind: 'unread', key };
    return planOf(reading, { key, position, column: name, path: name });
  });
  const refusesNewKeys = !isNamed && (wantsEveryColumn || members.every(({ kind }) => kind !== 'unread'));
  const record = {
    kind: 'object',
    key: '',
    position: 0,
    column: '',
    path: '',
    machine: 'str',
    isGuessed: refusesNewKeys,
  };
  return {
    root: hasRecords ? { ...record, members } : members[0],
    hasRecords,
    repeats: REPEATS.indexOf(settings.duplicateKeys ?? 'error'),
  };
}
