import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Spec } from '../bytecode/program.ts';
import { internal } from '../errors.ts';
import { type CastFamily, type CastOptions, lowerCast } from './cast.ts';
import { matchFields } from './coercion.ts';
import {
  areBadKeys,
  BAD_KEYS,
  concatenate,
  elementType,
  fieldAt,
  fieldsOf,
  joinTexts,
  mapElements,
  mapSide,
  packStruct,
} from './packed.ts';
import { isNested, isNumeric, listOf, mapOf, type SqlType, sameType, structOf, typeName, VARCHAR } from './sql-type.ts';
import { constantValue, type Value } from './value.ts';

const textValue = (b: Builder, data: Register): Value => ({ type: VARCHAR, data, valid: b.true });

/** A value as it is written within a nested one. */
function printPart(b: Builder, part: Value, options: CastOptions): Register {
  const { data, valid } = lowerCast(b, part, VARCHAR, options);
  const isPlain = isNested(part.type) || isNumeric(part.type) || part.type.id === 'BOOLEAN';
  return b.select(valid, isPlain ? data : b.under(valid, () => b.call('nested.quote', [data], 'str')), b.text('NULL'));
}

function printStruct(b: Builder, struct: Value, options: CastOptions): Register {
  const fields = fieldsOf(struct.type);
  const isRow = fields[0]?.name === '';
  const parts = fields.flatMap(({ name }, at) => [
    `${at > 0 ? ', ' : ''}${isRow ? '' : `'${name.replace(/['\\]/g, '\\$&')}': `}`,
    printPart(b, fieldAt(b, struct, at), options),
  ]);
  return concatenate(b, isRow ? ['(', ...parts, fields.length === 1 ? ',)' : ')'] : ['{', ...parts, '}']);
}

function print(b: Builder, value: Value, options: CastOptions): Register {
  if (value.type.id === 'STRUCT') return printStruct(b, value, options);
  const isMap = value.type.id === 'MAP';
  const printEntry = (entry: Value) => {
    const [key, item] = [0, 1].map((at) => printPart(b, fieldAt(b, entry, at), options));
    return concatenate(b, [key, '=', item]);
  };
  const texts = mapElements(b, value, (part) => textValue(b, isMap ? printEntry(part) : printPart(b, part, options)));
  return joinTexts(b, texts, b.text(', '), isMap ? '{' : '[', isMap ? '}' : ']');
}

/** Reads the outermost level of a text, as a value like `to` whose parts are all VARCHAR. */
function split(b: Builder, text: Register, to: SqlType, { orNull }: CastOptions): Value {
  const read = (routine: string, type: SqlType, names?: Spec): Value => {
    const options = { target: typeName(to), names };
    const outputs = orNull ? (['str', 'bool'] as const) : (['str'] as const);
    const [data, valid = b.true] = b.callMany(routine, { inputs: [text], outputs, options });
    return { type, data, valid };
  };
  if (to.id === 'LIST') return read('nested.split_list', listOf(VARCHAR));
  if (to.id === 'MAP') return read('nested.split_map', mapOf(VARCHAR, VARCHAR));
  const names = fieldsOf(to).map(({ name }) => name);
  return read('nested.split_struct', structOf(names.map((name) => ({ name, type: VARCHAR }))), names);
}

function castParts(b: Builder, value: Value, to: SqlType, options: CastOptions): Register {
  if (sameType(value.type, to)) return value.data;
  const cast = (part: Value, type: SqlType) => options.castPart?.(b, part, type) ?? lowerCast(b, part, type, options);
  if (to.id !== 'STRUCT') return mapElements(b, value, (element) => cast(element, elementType(to)));
  const fields = fieldsOf(value.type);
  const sources = matchFields(fields, to.fields) ?? internal('The structs have no field in common');
  const parts = to.fields.map(({ type }, at) => {
    const source = sources[at];
    if (!source) return constantValue(b, type, null);
    return cast(fieldAt(b, value, fields.indexOf(source)), type);
  });
  return packStruct(b, parts);
}

/** Casts part by part. TRY_CAST makes NULL of the part that fails, and of the whole only where its form is wrong. */
export const castNested: CastFamily = (b, value, to, options) => {
  if (to.id === 'VARCHAR') return print(b, value, options);
  const source = value.type.id === 'VARCHAR' ? split(b, value.data, to, options) : value;
  const data = b.under(source.valid, () => castParts(b, source, to, options));
  const keepsKeys = to.id !== 'MAP' || (value.type.id === 'MAP' && sameType(value.type.key, to.key));
  const hasBadKeys = keepsKeys ? b.false : areBadKeys(b, mapSide(b, { type: to, data }, 'key'));
  if (options.orNull) return { data, valid: b.and(source.valid, b.not(hasBadKeys)) };
  b.fail(hasBadKeys, 'INPUT', BAD_KEYS);
  return data;
};
