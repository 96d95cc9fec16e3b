import { VECTOR_SIZE } from '../bytecode/machine.ts';
import { foldName } from '../catalog/names.ts';
import { MorselError } from '../errors.ts';
import type {
  FunctionOptions,
  Implementation,
  TableFunctionOptions,
  TableImplementation,
} from '../functions/javascript/definition.ts';
import { ScalarFunction } from '../functions/javascript/scalar.ts';
import { TableFunction } from '../functions/javascript/table.ts';
import { isBuiltIn } from '../plan/bind/calls.ts';
import { tableFunctionNames } from '../plan/bind/table-functions.ts';
import { bindType, firstRepeat } from '../plan/bind/typing.ts';
import { parseTypeName } from '../sql/parse.ts';
import { isRecord } from '../types/js-value-shape.ts';
import type { SqlType } from '../types/sql-type.ts';
import type { Engine } from './engine.ts';
import { checkOptions, FLAG, type OptionRule, oneOf, show, wholeNumber } from './options.ts';

const DEFAULT_ROWS = 1000;
/** A Map holds no more. */
const LARGEST_CACHE = 2 ** 23;

const isText = (value: unknown) => typeof value === 'string';

const ARGS: OptionRule = {
  takes: "an array of SQL types, such as ['VARCHAR', 'DOUBLE']",
  accepts: (value) => Array.isArray(value) && Array.from(value).every(isText),
};

const SCALAR_RULES: Record<keyof FunctionOptions, OptionRule> = {
  args: ARGS,
  returns: { takes: "a SQL type, such as 'DOUBLE'", accepts: isText },
  by: oneOf('row', 'batch', 'vector'),
  batchSize: wholeNumber(1, VECTOR_SIZE),
  concurrency: wholeNumber(1, 65_536),
  cacheSize: wholeNumber(0, LARGEST_CACHE),
  callOnNull: FLAG,
  volatile: FLAG,
};

const TABLE_RULES: Record<keyof TableFunctionOptions, OptionRule> = {
  args: ARGS,
  columns: {
    takes: "at least one name with its SQL type, such as { id: 'INTEGER' }",
    accepts: (value) => isRecord(value) && Object.keys(value).length > 0 && Object.values(value).every(isText),
  },
  estimatedRows: wholeNumber(0, Number.MAX_SAFE_INTEGER),
};

function refuse(message: string, cause?: unknown): never {
  throw new MorselError('INPUT', message, cause ? { cause } : {});
}

function typeOf(text: string): SqlType {
  try {
    return bindType(parseTypeName(text));
  } catch (error) {
    if (!(error instanceof MorselError)) throw error;
    return refuse(`A function cannot have the type ${show(text)}: ${error.message}`, error);
  }
}

function checkDefinition(engine: Engine, name: string, implementation: unknown, isReserved: (name: string) => boolean) {
  engine.throwIfClosed();
  if (typeof name !== 'string' || !/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name))
    refuse(`A function's name is made of letters, digits and underscores, and cannot be ${show(name)}.`);
  if (isReserved(foldName(name))) refuse(`There is a built-in function named "${name}". Choose another name.`);
  if (engine.catalog.macro(name)) refuse(`There is a macro named "${name}". Drop it, or choose another name.`);
  if (typeof implementation !== 'function')
    refuse(`"${name}" needs a JavaScript function after its options, and not ${show(implementation)}.`);
}

function checkAll(owner: string, options: object, rules: Record<string, OptionRule>, required: readonly string[]) {
  checkOptions(owner, options, rules);
  const missing = required.find((option) => Object(options)[option] === undefined);
  if (missing) refuse(`${owner} needs the option ${missing}. It takes ${rules[missing].takes}.`);
}

export function defineFunction(engine: Engine, name: string, options: FunctionOptions, body: Implementation): void {
  checkAll('function()', options, SCALAR_RULES, ['args', 'returns']);
  checkDefinition(engine, name, body, isBuiltIn);
  const { args, by = 'row', batchSize, cacheSize, volatile } = options;
  if (by !== 'row' && args.length === 0) refuse(`A function that is called by ${by} needs an argument.`);
  if (batchSize !== undefined && by !== 'batch') refuse("The option batchSize needs by: 'batch'.");
  if (cacheSize && by === 'vector') refuse("The option cacheSize needs by: 'row' or by: 'batch'.");
  if (cacheSize && volatile) refuse('A volatile function cannot have a cacheSize.');
  const signature = { parameters: args.map(typeOf), returns: typeOf(options.returns) };
  engine.catalog.defineFunction(new ScalarFunction(name, signature, options, body, engine));
  engine.announce([]);
}

export function defineTableFunction(
  engine: Engine,
  name: string,
  options: TableFunctionOptions,
  body: TableImplementation,
): void {
  checkAll('tableFunction()', options, TABLE_RULES, ['args', 'columns']);
  checkDefinition(engine, name, body, (folded) => tableFunctionNames().includes(folded));
  const repeated = firstRepeat(Object.keys(options.columns));
  if (repeated !== undefined) refuse(`"${name}" has two columns named "${repeated}".`);
  const signature = {
    parameters: options.args.map(typeOf),
    columns: Object.entries(options.columns).map(([column, type]) => ({ name: column, type: typeOf(type) })),
    estimatedRows: options.estimatedRows ?? DEFAULT_ROWS,
  };
  engine.catalog.defineFunction(new TableFunction(name, signature, body, engine.valueOptions));
  engine.announce([]);
}
