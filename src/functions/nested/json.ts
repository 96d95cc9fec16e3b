import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Datum } from '../../bytecode/program.ts';
import { lowerCast } from '../../types/cast.ts';
import { concatenate, fieldAt, fieldsOf, joinTexts, mapElements } from '../../types/packed.ts';
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  isFloating,
  isIntegral,
  isNumeric,
  listOf,
  machineType,
  type SqlType,
  UBIGINT,
  VARCHAR,
} from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { Argument, FunctionSettings } from '../binding.ts';
import { type GenericOverload, routine, type ScalarBody, scalar } from '../define.ts';
import { isText } from './overloads.ts';

/** What `json.query` says of the value that a path leads to. */
type Result = 'json' | 'text' | 'type' | 'length' | 'keys';

/** A decimal with up to this many digits is written as the DOUBLE that it equals. */
const DOUBLE_DIGITS = 15;

function query(b: Builder, inputs: readonly Register[], result: Result, type: SqlType, all = false): Value {
  const outputs = [all ? 'str' : machineType(type), 'bool'] as const;
  const options = { result, all, type: machineType(type) };
  const [data, valid] = b.callMany('json.query', { inputs, outputs, options });
  return { type: all ? listOf(type) : type, data, valid };
}

function isWildcard(path: Datum | undefined): boolean {
  const text = path instanceof Uint8Array ? Buffer.from(path).toString() : String(path);
  return text.startsWith('$') && /[.[]\*/.test(text.replace(/\."(\\.|[^"\\])*"/gs, '.key'));
}

const hasWildcard = (path: Argument): boolean =>
  path.literal && path.satisfies ? path.satisfies(isWildcard) : isWildcard(path.constant());

const cast = (b: Builder, value: Value, to: SqlType, settings: FunctionSettings): Register =>
  lowerCast(b, value, to, { orNull: false, settings }).data;

function querying(result: Result, type: SqlType, shown: string, needsPath = false): GenericOverload<ScalarBody> {
  return {
    signature: `(json VARCHAR${needsPath ? ', path' : '[, path]'}) → ${shown}`,
    resolve(args) {
      if (args.length > 2 || args.length < (needsPath ? 2 : 1) || !isText(args[0])) return undefined;
      const path = args.at(1);
      if (!path || isText(path)) {
        const all = path !== undefined && hasWildcard(path);
        return {
          parameters: args.map(() => VARCHAR),
          returns: all ? listOf(type) : type,
          lower: (b, [json, text = b.text('')]) => query(b, [json, text], result, type, all),
        };
      }
      if (isIntegral(path.type)) {
        return {
          parameters: [VARCHAR, BIGINT],
          returns: type,
          lower(b, [json], { values, settings }) {
            const text = concatenate(b, ['$[', cast(b, values[1], VARCHAR, settings), ']']);
            return query(b, [json, text], result, type);
          },
        };
      }
      if (path.type.id !== 'LIST' || path.type.element.id !== 'VARCHAR') return undefined;
      return {
        parameters: [VARCHAR, path.type],
        returns: listOf(type),
        lower: (b, [json], { values }) =>
          mapElements(b, values[1], ({ data, valid }) => b.under(valid, () => query(b, [json, data], result, type))),
      };
    },
  };
}

/** JSON has no NaN or infinity. They are written as bare words, or with this setting as strings. */
type PrintSettings = FunctionSettings & { readonly quotesNonFinite?: boolean };

const quote = (b: Builder, text: Register): Register => b.call('json.print_string', [text], 'str');

function printStruct(b: Builder, struct: Value, settings: FunctionSettings): Register {
  const fields = fieldsOf(struct.type);
  const isRow = fields[0]?.name === '';
  const parts = fields.flatMap(({ name }, at) => [
    `${at > 0 ? ',' : ''}${isRow ? '' : `${JSON.stringify(name)}:`}`,
    printPart(b, fieldAt(b, struct, at), settings),
  ]);
  return concatenate(b, isRow ? ['[', ...parts, ']'] : ['{', ...parts, '}']);
}

function printEntry(b: Builder, entry: Value, settings: FunctionSettings): Register {
  const key = quote(b, cast(b, fieldAt(b, entry, 0), VARCHAR, settings));
  return concatenate(b, [key, ':', printPart(b, fieldAt(b, entry, 1), settings)]);
}

function printFloat(b: Builder, number: Register, { quotesNonFinite }: PrintSettings): Register {
  const text = b.call('json.print_float', [number], 'str');
  if (!quotesNonFinite) return text;
  const isNumber = b.less(b.unary('absolute', number), b.constant('f64', Number.POSITIVE_INFINITY));
  return b.select(
    isNumber,
    text,
    b.under(b.not(isNumber), () => quote(b, text)),
  );
}

export function print(b: Builder, value: Value, settings: PrintSettings): Register {
  const { type } = value;
  if (type.id === 'STRUCT') return printStruct(b, value, settings);
  if (type.id === 'LIST' || type.id === 'MAP') {
    const [printItem, open, close] = type.id === 'MAP' ? [printEntry, '{', '}'] : [printPart, '[', ']'];
    const items = mapElements(b, value, (item) => ({
      type: VARCHAR,
      data: printItem(b, item, settings),
      valid: b.true,
    }));
    return joinTexts(b, items, b.text(','), open, close);
  }
  if (isFloating(type) || (type.id === 'DECIMAL' && type.precision <= DOUBLE_DIGITS))
    return printFloat(b, cast(b, value, DOUBLE, settings), settings);
  // A decimal that is all fraction prints without the leading zero that JSON needs.
  if (type.id === 'DECIMAL')
    return b.call('number.print_exact', [value.data], 'str', { scale: type.scale, leadingZero: true });
  const text = cast(b, value, VARCHAR, settings);
  return isNumeric(type) || type.id === 'BOOLEAN' ? text : quote(b, text);
}

function printPart(b: Builder, part: Value, settings: FunctionSettings): Register {
  const text = b.under(part.valid, () => print(b, part, settings));
  return b.select(part.valid, text, b.text('null'));
}

const DOCUMENT = `'{"a": [1, "x"], "b": null}'`;

export const json = [
  scalar('json_extract', {
    doc:
      "The JSON at a path, or NULL. Also written `json -> path`. A path is `'$.a[0]'`, `'$.a[#-1]'`, `'/a/0'`, a key or" +
      ' an index from 0. A list of paths, or a constant path with `.*` or `[*]`, gives a list.',
    aliases: ['json_extract_path'],
    examples: [
      [`${DOCUMENT} -> 'a' -> 1`, '"x"'],
      [`json_extract(${DOCUMENT}, '$.a')`, '[1,"x"]'],
    ],
    ...querying('json', VARCHAR, 'VARCHAR', true),
  }),
  scalar('json_extract_string', {
    doc: 'Like `json_extract`, but a string loses its quotes and `null` is NULL. Also written `json ->> path`.',
    aliases: ['json_extract_path_text'],
    examples: [
      [`${DOCUMENT} ->> '/a/1'`, 'x'],
      [`json_extract_string(${DOCUMENT}, '$.a[*]')`, '[1, x]'],
    ],
    ...querying('text', VARCHAR, 'VARCHAR', true),
  }),
  scalar('json_array_length', {
    doc: 'The length of an array, and 0 for any other value.',
    examples: [[`json_array_length(${DOCUMENT}, 'a')`, '2']],
    ...querying('length', UBIGINT, 'UBIGINT'),
  }),
  scalar('json_keys', {
    doc: 'The keys of an object, and none for any other value.',
    examples: [[`json_keys(${DOCUMENT})`, '[a, b]']],
    ...querying('keys', listOf(VARCHAR), 'VARCHAR[]'),
  }),
  scalar('json_type', {
    doc: 'One of OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT, DOUBLE, BOOLEAN and NULL.',
    examples: [[`json_type(${DOCUMENT}, 'a')`, 'ARRAY']],
    ...querying('type', VARCHAR, 'VARCHAR'),
  }),
  scalar('json_valid', {
    doc: 'Whether a text is JSON, nested at most 1,000 deep. Trailing commas, `NaN` and `Infinity` pass.',
    examples: [["json_valid('{1}')", 'false']],
    takes: { text: VARCHAR },
    returns: BOOLEAN,
    lower: routine('json.valid'),
  }),
  scalar('json', {
    doc: 'Checks JSON and takes out its spaces. A cast to JSON checks its text too, and gives it unchanged as a VARCHAR.',
    examples: [["json('[1, 2.50]')", '[1,2.5]']],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: (b, [text]) => query(b, [text, b.text('')], 'json', VARCHAR),
  }),
  scalar('$json_check', {
    doc: 'Gives the text, and fails unless it is JSON.',
    examples: [],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: routine('json.check'),
  }),
  scalar('to_json', {
    doc: 'A value as JSON. A VARCHAR always becomes a string, even if it holds JSON.',
    aliases: ['json_quote', 'array_to_json', 'row_to_json'],
    examples: [["to_json({'a': [1, NULL], 'b': 'x'})", '{"a":[1,null],"b":"x"}']],
    signature: '(value any) → VARCHAR',
    resolve: (args) =>
      args.length === 1
        ? {
            parameters: [args[0].type],
            returns: VARCHAR,
            lower: (b, _, { values, settings }) => print(b, values[0], settings),
          }
        : undefined,
  }),
];
