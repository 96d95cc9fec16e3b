import type { Machine } from '../bytecode/machine.ts';
import { type Field, machineType, type NestedType, type SimpleTypeId, structOf } from './sql-type.ts';

/** An ArrowSchema of the C data interface, as plain data. */
export type ArrowField = {
  readonly format: string;
  readonly name: string;
  readonly nullable: boolean;
  /** How the engine holds the values. */
  readonly type: Machine;
  readonly children: readonly ArrowField[];
  /** The entries, where `format` is that of their indexes. */
  readonly dictionary?: ArrowField | undefined;
};

/**
 * DuckDB's mapping, but for INTERVAL, which stays in machine form: Arrow counts nanoseconds, and an interval too long
 * for that should fail only where Arrow is asked for.
 */
const FORMATS: Readonly<Record<SimpleTypeId, string>> = {
  NULL: 'n',
  BOOLEAN: 'b',
  TINYINT: 'c',
  SMALLINT: 's',
  INTEGER: 'i',
  BIGINT: 'l',
  HUGEINT: 'd:38,0',
  UTINYINT: 'C',
  USMALLINT: 'S',
  UINTEGER: 'I',
  UBIGINT: 'L',
  FLOAT: 'f',
  DOUBLE: 'g',
  VARCHAR: 'u',
  BLOB: 'z',
  DATE: 'tdD',
  TIME: 'ttu',
  TIMESTAMP: 'tsu:',
  TIMESTAMPTZ: 'tsu:UTC',
  INTERVAL: 'w:16',
  UUID: 'u',
};

const NESTED_FORMATS = { LIST: '+l', STRUCT: '+s', MAP: '+m' } as const;

export const entryFields = ({ key, value }: NestedType & { id: 'MAP' }): readonly Field[] => [
  { name: 'key', type: key },
  { name: 'value', type: value },
];

/** The arrays that hold the parts of a nested type. */
export function childFields(type: NestedType): readonly Field[] {
  if (type.id === 'STRUCT') return type.fields;
  if (type.id === 'LIST') return [{ name: 'item', type: type.element }];
  return [{ name: 'entries', type: structOf(entryFields(type)) }];
}

export function arrowField({ name, type }: Field): ArrowField {
  const plain = { name, nullable: true, type: machineType(type), children: [] };
  switch (type.id) {
    case 'DECIMAL':
      return { ...plain, format: `d:${type.precision},${type.scale}` };
    case 'LIST':
    case 'STRUCT':
      return { ...plain, format: NESTED_FORMATS[type.id], children: childFields(type).map(arrowField) };
    case 'MAP': {
      const [entries] = childFields(type).map(arrowField);
      const [key, value] = entries.children;
      const children = [{ ...entries, nullable: false, children: [{ ...key, nullable: false }, value] }];
      return { ...plain, format: NESTED_FORMATS.MAP, children };
    }
    default:
      return { ...plain, format: FORMATS[type.id] };
  }
}

/** The struct that a record batch is. */
export function batchField(children: readonly ArrowField[]): ArrowField {
  return { format: '+s', name: '', nullable: false, type: 'str', children };
}

/**
 * Names without repeats. A repeat gets the separator and the lowest number that no other name has, and `fold` says
 * which names are the same.
 */
export function distinctNames(names: readonly string[], separator: string, fold = (name: string) => name): string[] {
  const taken = new Set(names.map(fold));
  const nextNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = nextNumbers.get(fold(name)) ?? 0;
    while (number > 0 && taken.has(fold(`${name}${separator}${number}`))) number++;
    nextNumbers.set(fold(name), number + 1);
    const distinct = number === 0 ? name : `${name}${separator}${number}`;
    taken.add(fold(distinct));
    return distinct;
  });
}
