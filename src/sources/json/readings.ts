import { bindError, distinctNames } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type { TypeName } from '../../sql/ast.ts';
import { typeByName } from '../../types/names.ts';
import * as sql from '../../types/sql-type.ts';
import type { Reading as Spelling } from '../csv/readings.ts';
import { MOST_KEYS, type Settings } from './options.ts';
import { Kind, NOTHING, type Shape, valuesOf } from './shape.ts';

/** A type, and how JSON values become it. `Node::Kind` in native/formats/json/node.h describes the kinds. */
export interface Reading {
  readonly type: sql.SqlType;
  readonly kind: ScalarKind | 'blank' | 'hugeInteger' | 'json' | 'list' | 'map' | 'object';
  /** A guessed type takes only what it holds unchanged. A named one also takes what a cast of the text would. */
  readonly isGuessed: boolean;
  readonly spelling?: Spelling | undefined;
  readonly item?: Reading | undefined;
  readonly members?: readonly Member[] | undefined;
}

type ScalarKind = 'boolean' | 'integer' | 'real' | 'string' | 'parsed';

export interface Member {
  readonly key: string;
  /** The key, unless that is empty or differs from another only in letter case. */
  readonly name: string;
  readonly reading: Reading;
}

const DEFAULT_MAP_KEYS = 200;
/** Objects that each have less than this share of their keys are a map, whatever their values. */
const SPARSE_SHARE = 0.1;

const guessed = (kind: Reading['kind'], type: sql.SqlType): Reading => ({ kind, type, isGuessed: true });
const JSON_TEXT = guessed('json', sql.VARCHAR);

/** The first that takes every kind of value is chosen. */
const SCALARS: readonly (readonly [kinds: number, Reading])[] = [
  [0, guessed('blank', sql.VARCHAR)],
  [Kind.boolean, guessed('boolean', sql.BOOLEAN)],
  [Kind.exactInteger | Kind.longInteger, guessed('integer', sql.BIGINT)],
  [Kind.exactInteger | Kind.longInteger | Kind.hugeInteger, guessed('hugeInteger', sql.HUGEINT)],
  [Kind.exactInteger | Kind.fraction, guessed('real', sql.DOUBLE)],
  [Kind.string, guessed('string', sql.VARCHAR)],
];

/** The dates and times that strings may be, in order of choice. */
export function spellingsOf({ dateFormat, timestampFormat }: Settings): Spelling[] {
  const spelling = (type: sql.SqlType, format?: string): Spelling => ({ type, format, isGuessed: true });
  const formatted = /%z/i.test(timestampFormat ?? '') ? sql.TIMESTAMPTZ : sql.TIMESTAMP;
  return [
    ...(dateFormat ? [spelling(sql.DATE, dateFormat)] : []),
    ...(timestampFormat ? [spelling(formatted, timestampFormat)] : []),
    ...[sql.DATE, sql.TIMESTAMP, sql.TIMESTAMPTZ, sql.TIME].map((type) => spelling(type)),
  ];
}

export function membersOf(entries: readonly (readonly [string, Reading])[]): Member[] {
  const names = distinctNames(entries.map(([key], position) => key || `column_${position}`));
  return entries.map(([key, reading], position) => ({ key, name: names[position], reading }));
}

export function objectOf(members: readonly Member[], isGuessed: boolean): Reading {
  const type = sql.structOf(members.map(({ name, reading }) => ({ name, type: reading.type })));
  return { kind: 'object', type, isGuessed, members };
}

function collectionOf(kind: 'list' | 'map', item: Reading, isGuessed: boolean): Reading {
  return { kind, type: kind === 'list' ? sql.listOf(item.type) : sql.mapOf(sql.VARCHAR, item.type), isGuessed, item };
}

/** Whether the objects' keys are few enough to be the fields of a struct. */
export const hasFields = ({ members, rest }: Shape): boolean =>
  !rest && members.length > 0 && members.length <= MOST_KEYS;

/** The narrowest reading that takes every value of the shape unchanged. */
export function guessedReading(shape: Shape, settings: Settings): Reading {
  if (shape.kinds === Kind.object) return guessedObject(shape, settings);
  if (shape.kinds === Kind.array) return collectionOf('list', guessedReading(shape.element ?? NOTHING, settings), true);
  if (shape.kinds === Kind.string) {
    const spelling = spellingsOf(settings).find((_, bit) => (shape.misspelled & (1 << bit)) === 0);
    if (spelling) return { ...guessed('parsed', spelling.type), spelling };
  }
  return SCALARS.find(([kinds]) => (shape.kinds & ~kinds) === 0)?.[1] ?? JSON_TEXT;
}

function guessedObject(shape: Shape, settings: Settings): Reading {
  const { members, count } = shape;
  if (!hasFields(shape) || members.length > (settings.mapKeys ?? DEFAULT_MAP_KEYS)) {
    const values = valuesOf(shape);
    const item = guessedReading(values, settings);
    const isSparse = values.count < SPARSE_SHARE * count * members.length;
    if (!hasFields(shape) || isSparse || item !== JSON_TEXT) return collectionOf('map', item, true);
  }
  return objectOf(membersOf(members.map(([key, member]) => [key, guessedReading(member, settings)])), true);
}

const KINDS: Partial<Record<sql.SqlType['id'], ScalarKind>> = {
  BOOLEAN: 'boolean',
  BIGINT: 'integer',
  DOUBLE: 'real',
  VARCHAR: 'string',
  BLOB: 'string',
};

export function scalarReading(type: sql.SqlType, { dateFormat, timestampFormat }: Settings): Reading {
  const kind = KINDS[type.id] ?? 'parsed';
  const format = type.id === 'DATE' ? dateFormat : type.id.startsWith('TIMESTAMP') ? timestampFormat : undefined;
  return { kind, type, isGuessed: false, spelling: kind === 'string' ? undefined : { type, format, isGuessed: false } };
}

/** The reading of a type that an option names. */
export function namedReading({ name, arguments: modifiers, children }: TypeName, settings: Settings): Reading {
  const parts = children.map(({ type }) => namedReading(type, settings));
  if (name === 'json') return { ...JSON_TEXT, isGuessed: false };
  if (name === 'list') return collectionOf('list', parts[0], false);
  if (name === 'map' && parts[0].type.id === 'VARCHAR') return collectionOf('map', parts[1], false);
  if (name === 'struct') {
    const keys = children.map((child) => child.name ?? '');
    if (new Set(keys).size < keys.length) throw bindError('The fields of a STRUCT in JSON must have different names');
    return objectOf(membersOf(keys.map((key, position) => [key, parts[position]])), false);
  }
  if (children.length === 0 && name !== 'null') return scalarReading(typeByName(name, modifiers), settings);
  const shown = name === 'map' ? 'a MAP whose keys are not VARCHAR' : name.toUpperCase();
  throw new MorselError('UNSUPPORTED', `JSON cannot be read as ${shown}. Read it as JSON, and cast it`);
}
