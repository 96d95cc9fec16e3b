// Reads a format's options by a table. In messages, `option` is such as "CSV option delim".
import { suggestion } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type { FormatOptions } from './format.ts';

type Reader<T> = (value: unknown, option: string) => T;

/** Each setting: how its value is read, then the names of its option. */
type OptionTable = Readonly<Record<string, readonly [Reader<unknown>, ...string[]]>>;

export type SettingsOf<Table extends OptionTable> = {
  readonly [Key in keyof Table]?: ReturnType<Table[Key][0]> | undefined;
};

export function refuse(option: string, expected: string): never {
  throw new MorselError('BIND', `The ${option} must be ${expected}`);
}

export function flag(value: unknown, option: string): boolean {
  const spelling = String(value).toLowerCase();
  if (!['true', 'false', '1', '0'].includes(spelling)) refuse(option, 'true or false');
  return spelling === 'true' || spelling === '1';
}

export function text(value: unknown, option: string): string {
  return typeof value === 'string' ? value : refuse(option, 'a string');
}

export function texts(value: unknown, option: string): string[] {
  if (typeof value === 'string') return [value];
  const isList = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
  return isList ? value : refuse(option, 'a string or a list of strings');
}

export const integer =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (value: unknown, option: string): number => {
    const number = /^-?\d+$/.test(String(value)) ? Number(value) : Number.NaN;
    if (number >= least && number <= most) return number;
    return refuse(option, `a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}`);
  };

export const oneOf =
  <const Choice extends string>(...choices: Choice[]) =>
  (value: unknown, option: string): Choice =>
    choices.find((choice) => choice === text(value, option).toLowerCase()) ??
    refuse(option, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`);

export const byName =
  <T>(type: Reader<T>): Reader<Map<string, T>> =>
  (value, option) => {
    const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
    const entries = value instanceof Map ? [...value] : isRecord ? Object.entries(value) : [];
    if (entries.length === 0) refuse(option, "names with their types, such as {'id': 'BIGINT'}");
    return new Map(entries.map(([name, spelling]) => [String(name), type(spelling, option)]));
  };

export function readSettings<Table extends OptionTable>(
  format: string,
  table: Table,
  unsupported: readonly string[],
  options: FormatOptions,
): SettingsOf<Table> {
  const values: Record<string, unknown> = {};
  for (const [spelling, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const name = spelling.toLowerCase();
    const option = `${format} option ${name}`;
    const setting = Object.keys(table).find((key) => table[key].includes(name));
    if (unsupported.includes(name)) throw new MorselError('UNSUPPORTED', `The ${option} is not supported`);
    if (!setting) {
      const hint = suggestion(
        name,
        Object.values(table).flatMap(([, ...names]) => names),
      );
      throw new MorselError('BIND', `There is no ${format} option named "${spelling}".${hint}`);
    }
    if (setting in values) refuse(option, 'given once, under one of its names');
    values[setting] = table[setting][0](value, option);
  }
  return values as SettingsOf<Table>;
}
