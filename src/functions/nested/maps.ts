import type { Builder } from '../../bytecode/builder.ts';
import { commonType } from '../../types/coercion.ts';
import {
  areBadKeys,
  BAD_KEYS,
  elementAt,
  elementCount,
  elementType,
  fieldAt,
  mapSide,
  packList,
  zipLists,
} from '../../types/packed.ts';
import { BOOLEAN, entryOf, listOf, mapOf, NULL, type SqlType, UBIGINT } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { type GenericOverload, type Lowered, type ScalarBody, scalar } from '../define.ts';
import { findElement } from './lists.ts';
import { isList, onList } from './overloads.ts';

type MapType = Extract<SqlType, { id: 'MAP' }>;

function onMap(
  result: string,
  returns: (map: MapType) => SqlType,
  lower: (b: Builder, map: Value) => Lowered,
): GenericOverload<ScalarBody> {
  return {
    signature: `(map MAP(K, V)) → ${result}`,
    resolve(args) {
      const type = args[0]?.type;
      if (args.length !== 1 || type.id !== 'MAP') return undefined;
      return { parameters: [type], returns: returns(type), lower: (b, _, { values }) => lower(b, values[0]) };
    },
  };
}

/** An overload that looks a key up. The entry is NULL where the map lacks the key. */
function lookingUp(
  result: string,
  returns: (map: MapType) => SqlType,
  finish: (b: Builder, entry: Value) => Lowered,
): GenericOverload<ScalarBody> {
  return {
    signature: `(map MAP(K, V), key K) → ${result}`,
    resolve(args) {
      const type = args[0]?.type;
      if (args.length !== 2 || type.id !== 'MAP') return undefined;
      const keyType = commonType([{ type: type.key, constant: () => undefined }, args[1]], 'compare');
      if (!keyType) return undefined;
      return {
        parameters: [mapOf(keyType, type.value), keyType],
        returns: returns(type),
        lower(b, _, { values: [map, key] }) {
          const place = b.convert(findElement(b, map.data, { ...key, valid: b.true }, { field: 0 }), 'i64');
          const isFound = b.notEqual(place, 0);
          const entry = b.under(isFound, () => elementAt(b, map.data, b.subtract(place, 1), elementType(map.type)));
          return finish(b, entry);
        },
      };
    },
  };
}

export const maps = [
  scalar('map', {
    doc: 'A map from a list of keys and a list of values, also written `MAP {key: value}`.',
    examples: [
      ["map(['a', 'b'], [1, NULL])", '{a=1, b=NULL}'],
      ['map()', '{}'],
    ],
    signature: '([keys K[], values V[]]) → MAP(K, V)',
    resolve(args) {
      if (args.length === 0) return { parameters: [], returns: mapOf(NULL, NULL), lower: (b) => b.zero('str') };
      if (args.length !== 2 || !args.every(isList)) return undefined;
      const [key, value] = args.map(({ type }) => elementType(type));
      return {
        parameters: [listOf(key), listOf(value)],
        returns: mapOf(key, value),
        lower(b, _, { values: [keys, values] }) {
          const differ = b.notEqual(elementCount(b, keys.data), elementCount(b, values.data));
          b.fail(differ, 'INPUT', 'A map needs as many values as keys');
          b.fail(areBadKeys(b, keys), 'INPUT', BAD_KEYS);
          return zipLists(b, keys, values);
        },
      };
    },
  }),
  scalar('map_from_entries', {
    doc: 'A map from a list of pairs.',
    examples: [["map_from_entries([('a', 1), ('b', 2)])", '{a=1, b=2}']],
    ...onList('(entries STRUCT(K, V)[]) → MAP(K, V)', [], (entry) => {
      if (entry.id !== 'STRUCT' || entry.fields.length !== 2) return undefined;
      const type = mapOf(entry.fields[0].type, entry.fields[1].type);
      return {
        returns: type,
        lower(b, [data]) {
          b.fail(areBadKeys(b, mapSide(b, { type, data }, 'key')), 'INPUT', BAD_KEYS);
          return data;
        },
      };
    }),
  }),
  scalar('map_keys', {
    doc: 'The keys, in order.',
    examples: [["map_keys(MAP {'a': 1, 'b': 2})", '[a, b]']],
    ...onMap(
      'K[]',
      ({ key }) => listOf(key),
      (b, map) => mapSide(b, map, 'key'),
    ),
  }),
  scalar('map_values', {
    doc: 'The values, in order.',
    examples: [["map_values(MAP {'a': 1, 'b': 2})", '[1, 2]']],
    ...onMap(
      'V[]',
      ({ value }) => listOf(value),
      (b, map) => mapSide(b, map, 'value'),
    ),
  }),
  scalar('map_entries', {
    doc: 'The pairs, in order.',
    examples: [["map_entries(MAP {'a': 1})", "[{'key': a, 'value': 1}]"]],
    ...onMap(
      'STRUCT(key K, value V)[]',
      (map) => listOf(entryOf(map)),
      (_, map) => map.data,
    ),
  }),
  scalar('cardinality', {
    doc: 'The number of keys.',
    examples: [["cardinality(MAP {'a': 1})", '1']],
    ...onMap(
      'UBIGINT',
      () => UBIGINT,
      (b, map) => b.convert(elementCount(b, map.data), 'i128'),
    ),
  }),
  scalar('map_extract_value', {
    doc: 'The value of a key, or NULL. Also written `map[key]`.',
    aliases: ['array_extract'],
    examples: [["MAP {'a': 1}['a']", '1']],
    ...lookingUp(
      'V',
      ({ value }) => value,
      (b, entry) => fieldAt(b, entry, 1),
    ),
  }),
  scalar('map_extract', {
    doc: 'A list of the value of a key, which is empty where the map lacks the key. A NULL key gives NULL.',
    aliases: ['element_at'],
    examples: [["map_extract(MAP {'a': 1}, 'b')", '[]']],
    ...lookingUp(
      'V[]',
      ({ value }) => listOf(value),
      (b, entry) => b.select(entry.valid, packList(b, [fieldAt(b, entry, 1)]), b.zero('str')),
    ),
  }),
  scalar('map_contains', {
    doc: 'Whether the map has a key.',
    aliases: ['contains'],
    examples: [["map_contains(MAP {'a': NULL}, 'a')", 'true']],
    ...lookingUp(
      'BOOLEAN',
      () => BOOLEAN,
      (_, entry) => entry.valid,
    ),
  }),
];
