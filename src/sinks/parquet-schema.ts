import type { Machine } from '../bytecode/machine.ts';
import { MorselError } from '../errors.ts';
import { ConvertedType, LogicalType, PhysicalType, Repetition, TimeUnit } from '../sources/parquet/constants.ts';
import { type Field, machineType, type SimpleTypeId, type SqlType } from '../types/sql-type.ts';

type ThriftValue = { i8: number } | { i32: number } | { boolean: boolean } | { binary: string } | { struct: Struct };
/** A struct of parquet.thrift, by rising field number. */
export type Struct = readonly (readonly [field: number, value: ThriftValue])[];

type Step = { readonly optional: boolean } & ({ readonly element: Machine } | { readonly field: number });

/** A column of the file: see `Leaf` in native/formats/write/parquet/leaf.h. */
type Leaf = {
  readonly column: number;
  readonly steps: readonly Step[];
  readonly path: readonly string[];
  readonly type: Machine;
  readonly form: keyof typeof FORMS;
  readonly physicalType: number;
};

/** The ways to store a value, in native/formats/write/parquet/forms.h: a physical type, and its length if it has one. */
const FORMS = {
  boolean: [PhysicalType.boolean],
  int32: [PhysicalType.int32],
  uint32: [PhysicalType.int32],
  int64: [PhysicalType.int64],
  uint64: [PhysicalType.int64],
  float: [PhysicalType.float32],
  double: [PhysicalType.float64],
  text: [PhysicalType.byteArray],
  bytes: [PhysicalType.byteArray],
  wideDecimal: [PhysicalType.fixedByteArray, 16],
  uuid: [PhysicalType.fixedByteArray, 16],
  interval: [PhysicalType.fixedByteArray, 12],
} as const;

/** Levels are bytes, and each list takes two of them. */
const DEEPEST_NESTING = 120;

interface Annotation {
  readonly converted?: number | undefined;
  readonly logical?: Struct;
  readonly scale?: number;
  readonly precision?: number;
}
type Primitive = Annotation & { readonly form: keyof typeof FORMS };

const struct = (...values: ThriftValue[]): Struct => values.map((value, index) => [index + 1, value]);
const variant = (field: number, ...values: ThriftValue[]): Struct => [[field, { struct: struct(...values) }]];

function integer(bits: 8 | 16 | 32 | 64, isSigned: boolean): Primitive {
  const family = isSigned ? 'int' : 'uint';
  return {
    form: `${family}${bits === 64 ? 64 : 32}`,
    converted: ConvertedType[`${family}${bits}`],
    logical: variant(LogicalType.integer, { i8: bits }, { boolean: isSigned }),
  };
}

const decimal = (precision: number, scale: number): Primitive => ({
  form: precision <= 9 ? 'int32' : precision <= 18 ? 'int64' : 'wideDecimal',
  converted: ConvertedType.decimal,
  logical: variant(LogicalType.decimal, { i32: scale }, { i32: precision }),
  ...{ scale, precision },
});

const microseconds = (kind: 'time' | 'timestamp', isUtc: boolean): Primitive => ({
  form: 'int64',
  converted: ConvertedType[`${kind}Micros`],
  logical: variant(LogicalType[kind], { boolean: isUtc }, { struct: variant(TimeUnit.micros) }),
});

const PRIMITIVES: Readonly<Record<SimpleTypeId, Primitive>> = {
  NULL: { form: 'int32', logical: variant(LogicalType.unknown) },
  BOOLEAN: { form: 'boolean' },
  TINYINT: integer(8, true),
  SMALLINT: integer(16, true),
  INTEGER: integer(32, true),
  BIGINT: integer(64, true),
  HUGEINT: decimal(38, 0),
  UTINYINT: integer(8, false),
  USMALLINT: integer(16, false),
  UINTEGER: integer(32, false),
  UBIGINT: integer(64, false),
  FLOAT: { form: 'float' },
  DOUBLE: { form: 'double' },
  VARCHAR: { form: 'text', converted: ConvertedType.utf8, logical: variant(LogicalType.string) },
  BLOB: { form: 'bytes' },
  DATE: { form: 'int32', converted: ConvertedType.date, logical: variant(LogicalType.date) },
  TIME: microseconds('time', false),
  TIMESTAMP: microseconds('timestamp', false),
  TIMESTAMPTZ: microseconds('timestamp', true),
  INTERVAL: { form: 'interval', converted: ConvertedType.interval },
  UUID: { form: 'uuid', logical: variant(LogicalType.uuid) },
};

interface Element extends Annotation {
  readonly name: string;
  readonly repetition?: number;
  readonly physical?: number;
  readonly length?: number | undefined;
  readonly children?: number;
}

function schemaElement(element: Element): Struct {
  const { physical, length, repetition, name, children, converted, scale, precision, logical } = element;
  const fields = [physical, length, repetition, name, children, converted, scale, precision, undefined, logical];
  return fields.flatMap((value, index): Struct => {
    if (value === undefined) return [];
    if (typeof value === 'object') return [[index + 1, { struct: value }]];
    return [[index + 1, typeof value === 'string' ? { binary: value } : { i32: value }]];
  });
}

/** The footer's schema, and the columns that hold the values. */
export function parquetSchema(fields: readonly Field[]): { schema: Struct[]; leaves: Leaf[] } {
  const elements: Element[] = [{ name: 'schema', children: fields.length }];
  const leaves: Leaf[] = [];

  function add(type: SqlType, column: number, path: readonly string[], steps: readonly Step[]): void {
    if (path.length > DEEPEST_NESTING) {
      throw new MorselError('LIMIT', `The column "${path[0]}" nests deeper than the limit of ${DEEPEST_NESTING}.`);
    }
    const repetition = steps.at(-1)?.optional === false ? Repetition.required : Repetition.optional;
    const own = { name: path[path.length - 1], repetition };
    const addChild = (child: SqlType, names: string[], ...more: Step[]) =>
      add(child, column, [...path, ...names], [...steps, ...more]);
    const addRepeated = (kind: 'list' | 'map', name: string, children: number) =>
      elements.push(
        { ...own, children: 1, converted: ConvertedType[kind], logical: variant(LogicalType[kind]) },
        { name, repetition: Repetition.repeated, children },
      );
    switch (type.id) {
      case 'LIST':
        addRepeated('list', 'list', 1);
        addChild(type.element, ['list', 'element'], { element: machineType(type.element), optional: true });
        break;
      case 'MAP': {
        const entry = { element: 'str', optional: false } as const;
        addRepeated('map', 'key_value', 2);
        addChild(type.key, ['key_value', 'key'], entry, { field: 0, optional: false });
        addChild(type.value, ['key_value', 'value'], entry, { field: 1, optional: true });
        break;
      }
      case 'STRUCT':
        if (type.fields.length === 0) {
          throw new MorselError('UNSUPPORTED', `Parquet cannot hold the empty struct in "${path[0]}". Leave it out.`);
        }
        elements.push({ ...own, children: type.fields.length });
        for (const [field, { name, type: child }] of type.fields.entries()) {
          addChild(child, [name || `element${field + 1}`], { field, optional: true });
        }
        break;
      default: {
        const primitive = type.id === 'DECIMAL' ? decimal(type.precision, type.scale) : PRIMITIVES[type.id];
        const [physical, length] = FORMS[primitive.form];
        elements.push({ ...own, ...primitive, physical, length });
        leaves.push({ column, steps, path, type: machineType(type), form: primitive.form, physicalType: physical });
      }
    }
  }

  for (const [column, { name, type }] of fields.entries()) add(type, column, [name], []);
  return { schema: elements.map(schemaElement), leaves };
}
