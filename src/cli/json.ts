import { distinctNames } from '../catalog/names.ts';
import type { Field, SqlType } from '../types/sql-type.ts';

type Printer = (value: unknown) => string;

/** JSON has no NaN or infinity, so they are strings. */
const printDouble = (value: number) =>
  !Number.isFinite(value) ? `"${value}"` : Object.is(value, -0) ? '-0' : `${value}`;

/** The shortest digits that give the same 32-bit float back. */
function printFloat(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return printDouble(value);
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
}

function valuePrinter(type: SqlType): Printer {
  switch (type.id) {
    case 'DECIMAL':
      return String;
    case 'DOUBLE':
      return (value) => printDouble(value as number);
    case 'FLOAT':
      return (value) => printFloat(value as number);
    case 'BLOB':
      return (value) => `"${Buffer.from(value as Uint8Array).toString('base64')}"`;
    case 'LIST': {
      const element = printer(type.element);
      return (value) => `[${(value as unknown[]).map(element)}]`;
    }
    case 'STRUCT': {
      const { fields } = type;
      const print = objectPrinter(fields);
      return (value) => print(Array.isArray(value) ? value : fields.map(({ name }) => Object(value)[name]));
    }
    case 'MAP': {
      const [printKey, printValue] = [printer(type.key), printer(type.value)];
      const quoted = (json: string) => (json[0] === '"' ? json : JSON.stringify(json));
      const entry = ([key, value]: [unknown, unknown]) => `${quoted(printKey(key))}:${printValue(value)}`;
      return (value) => `{${[...(value as Map<unknown, unknown>)].map(entry)}}`;
    }
    default:
      return (value) => (typeof value === 'string' ? JSON.stringify(value) : String(value));
  }
}

function printer(type: SqlType): Printer {
  const print = valuePrinter(type);
  return (value) => (value === null ? 'null' : print(value));
}

/** Writes rows as JSON objects, with every digit of each number. */
export function objectPrinter(fields: readonly Field[]): (row: readonly unknown[]) => string {
  const keys = distinctNames(fields.map(({ name }) => name)).map((name) => `${JSON.stringify(name)}:`);
  const printers = fields.map(({ type }) => printer(type));
  return (row) => `{${printers.map((print, index) => keys[index] + print(row[index]))}}`;
}
