// What the server says of itself and of its types.
import * as arrow from 'apache-arrow';
import { reservedWords } from '../sql/keywords.ts';
import { MAX_DECIMAL_PRECISION } from '../types/sql-type.ts';
import { version } from '../version.ts';
import { batchOf, dataOf, FLAG, INTEGER, listing, TEXT } from './listings.ts';

export const STATEMENT_IDLE_MS = 3_600_000;

/** Flight SQL's numbers for no transactions, for names that match in any case, and for NULLs that sort last. */
const [NO_TRANSACTIONS, CASE_INSENSITIVE, NULLS_AT_END] = [0, 1, 3];

type Info = string | boolean | bigint | number | readonly string[] | ReadonlyMap<number, readonly number[]>;
type Facts = Record<string, readonly [id: number, value: Info]>;

/** JDBC fails on each question that has no answer. A number is a set of bits. */
const DIALECT: Facts = {
  nameCharacters: [514, ''],
  columnAliases: [515, true],
  nullPlusNullIsNull: [516, true],
  conversionsOfConvert: [517, new Map()],
  tableAliases: [518, true],
  tableAliasesMustDiffer: [519, false],
  orderByExpressions: [520, true],
  orderByUnselected: [521, true],
  groupByUnselected: [522, 0b11],
  likeEscape: [523, true],
  notNull: [524, true],
  odbcGrammars: [525, 0b1],
  sql92Levels: [526, 0b1],
  integrityFacility: [527, false],
  outerJoins: [528, 0b110],
  schemaTerm: [529, 'schema'],
  procedureTerm: [530, ''],
  catalogTerm: [531, 'catalog'],
  catalogComesFirst: [532, true],
  schemasInIndexes: [533, 0b10],
  catalogsInIndexes: [534, 0b10],
  positionedCommands: [535, 0],
  selectForUpdate: [536, false],
  procedures: [537, false],
  subqueries: [538, 0b1111],
  correlatedSubqueries: [539, true],
  unions: [540, 0b11],
  rowSizeHasBlobs: [556, false],
  isolation: [562, NO_TRANSACTIONS],
  hasTransactions: [563, false],
  isolations: [564, 0b1],
  definitionsCommit: [565, false],
  definitionsAreIgnored: [566, false],
  forwardOnlyResults: [567, 0b10],
  batchUpdates: [572, true],
  savepoints: [573, false],
  namesInCalls: [574, false],
  locatorsUpdateCopies: [575, false],
  functionsInCalls: [576, false],
};

/** The greatest lengths and counts, where 0 says that none is known. */
const LIMITS = Array.from({ length: 21 }, (_, at) => [541 + at, 0n] as const).filter(
  ([id]) => id !== DIALECT.rowSizeHasBlobs[0],
);

const infoOf = (isReadOnly: boolean): Facts => ({
  name: [0, 'morselvm'],
  version: [1, version()],
  arrowFormat: [2, '1.5'],
  readOnly: [3, isReadOnly],
  sql: [4, true],
  substrait: [5, false],
  transactions: [8, NO_TRANSACTIONS],
  cancellation: [9, true],
  ingestion: [10, !isReadOnly],
  ingestionInTransactions: [11, false],
  statementTimeout: [100, STATEMENT_IDLE_MS],
  createsCatalogs: [500, false],
  createsSchemas: [501, !isReadOnly],
  createsTables: [502, !isReadOnly],
  nameCase: [503, CASE_INSENSITIVE],
  nameQuote: [504, '"'],
  quotedNameCase: [505, CASE_INSENSITIVE],
  allTablesAreSelectable: [506, true],
  nullOrder: [507, NULLS_AT_END],
  keywords: [508, [...reservedWords].map((word) => word.toUpperCase())],
  patternEscape: [513, '\\'],
  ...DIALECT,
});

const listOf = (type: arrow.DataType, isNullable = true) => new arrow.List(new arrow.Field('item', type, isNullable));

function valueType(): arrow.DenseUnion {
  const entry = [new arrow.Field('key', INTEGER, false), new arrow.Field('value', listOf(INTEGER), true)];
  const members = {
    string_value: TEXT,
    bool_value: FLAG,
    bigint_value: new arrow.Int64(),
    int32_bitmask: INTEGER,
    string_list: listOf(TEXT),
    int32_to_int32_list_map: new arrow.Map_(new arrow.Field('entries', new arrow.Struct(entry) as never, false)),
  };
  const fields = Object.entries(members).map(([name, type]) => new arrow.Field(name, type, true));
  return new arrow.DenseUnion([...fields.keys()], fields);
}

/** The class of each member of the union, in its order. */
const MEMBERS: readonly unknown[] = [String, Boolean, BigInt, Number, Array, Map];

export function sqlInfo(isReadOnly: boolean, wanted: readonly number[] = []): arrow.Table {
  const all = [...Object.values(infoOf(isReadOnly)), ...LIMITS];
  const chosen = all.filter(([id]) => wanted.length === 0 || wanted.includes(id));
  const members = MEMBERS.map((): Info[] => []);
  const typeIds = Int8Array.from(chosen, ([, value]) => MEMBERS.indexOf(value.constructor));
  const valueOffsets = Int32Array.from(chosen, ([, value], row) => members[typeIds[row]].push(value) - 1);
  const type = valueType();
  const children = type.children.map((field, member) => dataOf(field.type, members[member]));
  const ids = Uint32Array.from(chosen, ([id]) => id);
  return batchOf(
    [new arrow.Field('info_name', new arrow.Uint32(), false), new arrow.Field('value', type, false)],
    [
      arrow.makeData({ type: new arrow.Uint32(), data: ids }),
      arrow.makeData({ type, length: chosen.length, typeIds, valueOffsets, children }),
    ],
  );
}

const TYPE_COLUMNS = {
  type_name: TEXT,
  data_type: INTEGER,
  'column_size?': INTEGER,
  'literal_prefix?': TEXT,
  'literal_suffix?': TEXT,
  'create_params?': listOf(TEXT, false),
  nullable: INTEGER,
  case_sensitive: FLAG,
  searchable: INTEGER,
  'unsigned_attribute?': FLAG,
  fixed_prec_scale: FLAG,
  'auto_increment?': FLAG,
  'local_type_name?': TEXT,
  'minimum_scale?': INTEGER,
  'maximum_scale?': INTEGER,
  sql_data_type: INTEGER,
  'datetime_subcode?': INTEGER,
  'num_prec_radix?': INTEGER,
  'interval_precision?': INTEGER,
};

const [NULLABLE, SEARCHABLE_BASIC, SEARCHABLE_FULL, DATETIME] = [1, 2, 3, 9];

const number = (size: number, radix = 10) => ({ column_size: size, num_prec_radix: radix, unsigned_attribute: false });
const quoted = (prefix: string) => ({ literal_prefix: `${prefix}'`, literal_suffix: "'" });
const moment = (name: string, subcode: number) => ({
  ...quoted(`${name} `),
  sql_data_type: DATETIME,
  datetime_subcode: subcode,
});
const SCALED = { create_params: ['precision', 'scale'], minimum_scale: 0, maximum_scale: MAX_DECIMAL_PRECISION };

/** The types that ODBC and JDBC have a number for, in the order of those. */
const TYPES: readonly (readonly [name: string, code: number, facts?: object])[] = [
  ['BOOLEAN', -7],
  ['TINYINT', -6, number(3)],
  ['BIGINT', -5, number(19)],
  ['BLOB', -3, quoted('BLOB ')],
  ['DECIMAL', 3, { ...number(MAX_DECIMAL_PRECISION), ...SCALED }],
  ['INTEGER', 4, number(10)],
  ['SMALLINT', 5, number(5)],
  ['FLOAT', 7, number(24, 2)],
  ['DOUBLE', 8, number(53, 2)],
  ['INTERVAL', 10, quoted('INTERVAL ')],
  ['VARCHAR', 12, { ...quoted(''), case_sensitive: true, searchable: SEARCHABLE_FULL }],
  ['DATE', 91, moment('DATE', 1)],
  ['TIME', 92, moment('TIME', 2)],
  ['TIMESTAMP', 93, moment('TIMESTAMP', 3)],
];

export function typeInfo(wanted: number | undefined): arrow.Table {
  const usual = { nullable: NULLABLE, case_sensitive: false, searchable: SEARCHABLE_BASIC, fixed_prec_scale: false };
  const entries = TYPES.filter(([, code]) => code === (wanted ?? code)).map(([name, code, facts]) => ({
    ...{ type_name: name, data_type: code, sql_data_type: code },
    ...usual,
    ...facts,
  }));
  return listing(TYPE_COLUMNS, entries);
}
