import { MorselError, type Span } from '../errors.ts';
import { bindError, foldName, sameName, suggestion } from './names.ts';

interface Declaration<Value> {
  /** In SQL. */
  readonly name: string;
  readonly initial: Value;
  /** What it takes, to end the sentence "It takes ...". */
  readonly takes: string;
  /** Gives undefined for text that is not a value of the setting. */
  parse(text: string): Value | undefined;
  /** The value of a bare `PRAGMA name`. */
  readonly bare?: string;
}

const declare = <Value>(declaration: Declaration<Value>) => declaration;

function choice<const Value>(name: string, initial: NoInfer<Value>, spellings: Readonly<Record<string, Value>>) {
  const values = new Map(Object.entries(spellings));
  const takes = `one of ${[...values.keys()].join(', ')}`;
  return declare<Value>({ name, initial, takes, parse: (text) => values.get(foldName(text).replaceAll(' ', '_')) });
}

const BYTE_PREFIXES = ['', 'k', 'm', 'g', 't'];

/** The bytes in a size such as `4GB` or `512 MiB`. */
export function parseByteSize(text: string): number | undefined {
  const match = /^(\d+(?:\.\d*)?)\s*(?:([kmgt])(i?)b?|b|bytes?)$/.exec(foldName(text).trim());
  if (!match) return undefined;
  const [, amount, prefix = '', binary] = match;
  return Math.floor(Number(amount) * (binary ? 1024 : 1000) ** BYTE_PREFIXES.indexOf(prefix)) || undefined;
}

function parseTimeZone(text: string): string | undefined {
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions();
    // Intl also turns some current names into old ones, such as Asia/Kolkata into Asia/Calcutta.
    return sameName(timeZone, text) ? timeZone : text;
  } catch {
    return undefined;
  }
}

const MOST_THREADS = 4096;

const DECLARATIONS = {
  timeZone: declare<string>({
    name: 'TimeZone',
    initial: 'UTC',
    takes: "the name of a time zone, such as 'UTC' or 'Europe/Oslo'",
    parse: parseTimeZone,
  }),
  integerDivision: choice<boolean>('integer_division', false, { true: true, false: false, 1: true, 0: false }),
  /** `smallest` and `largest` sort NULL as such a value, so that its place depends on the direction. */
  defaultNullOrder: choice('default_null_order', 'last', {
    nulls_first: 'first',
    nulls_last: 'last',
    first: 'first',
    last: 'last',
    nulls_first_on_asc_last_on_desc: 'smallest',
    nulls_last_on_asc_first_on_desc: 'largest',
    sqlite: 'smallest',
    mysql: 'smallest',
    postgres: 'largest',
  }),
  defaultOrder: choice('default_order', 'asc', { asc: 'asc', ascending: 'asc', desc: 'desc', descending: 'desc' }),
  threads: declare<number>({
    name: 'threads',
    initial: 1,
    takes: `a whole number from 1 to ${MOST_THREADS}`,
    parse: (text) => (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_THREADS ? Number(text) : undefined),
  }),
  /** In bytes. */
  memoryLimit: declare<number>({
    name: 'memory_limit',
    initial: Number.MAX_SAFE_INTEGER,
    takes: "a size such as '4GB' or '512MiB'",
    parse: parseByteSize,
  }),
  /** The most rounds of a recursive CTE. */
  maxRecursion: declare<number>({
    name: 'max_recursion',
    initial: 10_000_000,
    takes: 'a whole number from 1',
    parse: (text) => (/^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined),
  }),
  disabledOptimizers: declare<readonly string[]>({
    name: 'disabled_optimizers',
    initial: [],
    takes: 'names of rules, with commas between them',
    parse: (text) => text.split(',').flatMap((name) => name.trim() || []),
  }),
  joinAlgorithm: choice('join_algorithm', 'auto', {
    auto: 'auto',
    hash: 'hash',
    merge: 'merge',
    nested_loop: 'nested_loop',
  }),
  /** For tests: every operator that can spill does, in tiny batches. */
  forceSpilling: choice<boolean>('force_spilling', false, { true: true, false: false, 1: true, 0: false }),
  /** For tests: a cluster also gets memory tables to divide. With `shuffle`, it shuffles however few the rows are. */
  forceDistribution: choice('force_distribution', 'off', { off: 'off', by_cost: 'by_cost', shuffle: 'shuffle' }),
  enableProfiling: {
    ...choice('enable_profiling', 'off', { json: 'json', query_tree: 'query_tree', no_output: 'off', off: 'off' }),
    bare: 'query_tree',
  },
  /** A path, or empty for none. */
  profilingOutput: declare<string>({ name: 'profiling_output', initial: '', takes: 'a path', parse: (text) => text }),
};

type SettingKey = keyof typeof DECLARATIONS;
export type SettingValues = { readonly [Key in SettingKey]: (typeof DECLARATIONS)[Key]['initial'] };

const KEYS = Object.keys(DECLARATIONS) as SettingKey[];

function keyOf(name: string, span: Span | undefined): SettingKey {
  const key = KEYS.find((candidate) => foldName(DECLARATIONS[candidate].name) === foldName(name));
  if (key) return key;
  const names = KEYS.map((candidate) => DECLARATIONS[candidate].name);
  throw bindError(`There is no setting "${name}".${suggestion(name, names)}`, span);
}

export class Settings {
  /** Changes with every change of a value. */
  version = 0;
  /** Replaced on each change, so a query can keep the values that it started with. */
  values: SettingValues;
  readonly defaults: SettingValues;

  /** `defaults` are the values to start with and to RESET to, where they depend on the process or on options. */
  constructor(defaults: Partial<SettingValues> = {}) {
    const initial = Object.fromEntries(KEYS.map((key) => [key, defaults[key] ?? DECLARATIONS[key].initial]));
    this.defaults = initial as SettingValues;
    this.values = this.defaults;
  }

  /** Sets a setting by its SQL name. */
  set(name: string, text: string, span?: Span): void {
    const key = keyOf(name, span);
    const { takes, parse } = DECLARATIONS[key];
    const value = parse(text);
    if (value === undefined) throw bindError(`${DECLARATIONS[key].name} cannot be '${text}'. It takes ${takes}.`, span);
    if (key === 'memoryLimit' && Number(value) > this.defaults.memoryLimit) {
      const problem = `SQL may not raise memory_limit past ${this.defaults.memoryLimit} bytes`;
      throw new MorselError('PERMISSION', `${problem}. Open the database with a larger memoryLimit.`, { span });
    }
    this.change(key, value);
  }

  reset(name: string, span?: Span): void {
    const key = keyOf(name, span);
    this.change(key, this.defaults[key]);
  }

  /** `PRAGMA name`, with no value. */
  switchOn(name: string, span?: Span): void {
    const { bare, takes } = DECLARATIONS[keyOf(name, span)];
    if (bare === undefined) throw bindError(`${name} needs a value. It takes ${takes}.`, span);
    this.set(name, bare, span);
  }

  /** The value of a setting by its SQL name. */
  get(name: string, span?: Span): SettingValues[SettingKey] {
    return this.values[keyOf(name, span)];
  }

  private change(key: SettingKey, value: SettingValues[SettingKey]): void {
    this.values = { ...this.values, [key]: value };
    this.version++;
  }
}
