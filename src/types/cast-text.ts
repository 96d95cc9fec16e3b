import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { FULL_RANGE } from '../bytecode/machine.ts';
import type { Spec } from '../bytecode/program.ts';
import type { CastFamily } from './cast.ts';
import { isExact, scaleOf } from './exact.ts';
import { machineType, rangeOf, type SqlType, typeName } from './sql-type.ts';
import type { Value } from './value.ts';

const PARSERS: Partial<Record<SqlType['id'], string>> = {
  BOOLEAN: 'number.parse_boolean',
  FLOAT: 'number.parse_float',
  DOUBLE: 'number.parse_float',
  UUID: 'number.parse_uuid',
  BLOB: 'bytes.unescape',
};

const PRINTERS: Partial<Record<SqlType['id'], string>> = {
  FLOAT: 'number.print_float',
  DOUBLE: 'number.print_float',
  UUID: 'number.print_uuid',
  BLOB: 'bytes.escape',
};

/** Between a UUID's own bits and its machine form. */
export const flipUuid = (b: Builder, bits: Register): Register => b.xor(bits, FULL_RANGE.i128.min);

function print(b: Builder, { type, data }: Value): Register {
  if (type.id === 'BOOLEAN') return b.select(data, b.text('true'), b.text('false'));
  const printer = PRINTERS[type.id];
  if (printer) return b.call(printer, [data], 'str');
  const leadingZero = type.id === 'DECIMAL' && type.precision > type.scale;
  return b.call('number.print_exact', [data], 'str', { scale: scaleOf(type), leadingZero });
}

/** Casts from and to VARCHAR and BLOB. */
export const castText: CastFamily = (b, value, to, { orNull }) => {
  if (to.id === 'VARCHAR') return print(b, value);
  if (value.type.id === 'UUID') return b.call('number.to_big_endian', [flipUuid(b, value.data)], 'str');

  const parse = (routine: string, options: Record<string, Spec> = {}) => {
    const [data, valid = b.true] = b.callMany(routine, {
      inputs: [value.data],
      outputs: orNull ? [machineType(to), 'bool'] : [machineType(to)],
      options: { ...options, target: typeName(to) },
    });
    return { data: isExact(to) ? b.assume(data, rangeOf(to)) : data, valid };
  };
  if (value.type.id === 'BLOB') {
    const { data, valid } = parse('number.from_big_endian');
    return { data: flipUuid(b, data), valid };
  }
  const parser = PARSERS[to.id];
  if (parser) return parse(parser);
  return parse('number.parse_exact', { ...rangeOf(to), scale: to.id === 'DECIMAL' ? to.scale : null });
};
