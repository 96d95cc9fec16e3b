import { bindError, suggestion } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import { Series } from '../../sources/series.ts';
import type * as ast from '../../sql/ast.ts';
import { canCast } from '../../types/coercion.ts';
import { BIGINT, typeName } from '../../types/sql-type.ts';
import type { Expression } from '../expression.ts';
import { expectArguments } from './calls.ts';
import { bareClause, binderOf, type Clause, type Environment, located, spanOf } from './clause.ts';
import { bindExpression, repeatable } from './expression.ts';
import { type Readable, readRows, readSource } from './from.ts';
import { expandTableMacro } from './macros.ts';
import { bindOption, bindOptions } from './options.ts';
import { bindOwnTable } from './own-functions.ts';
import { numberRows, ONE_ROW } from './plans.ts';
import { bindQuery } from './query.ts';
import { bigint, call, cast } from './typing.ts';
import { asList, Unnests } from './unnest.ts';

type TableFunction = (clause: Clause, node: ast.FunctionTable) => Readable;

const ORDINALITY = 'ordinality';

/** The one column of such a function takes the name of its table. */
const columnNameOf = ({ alias, name }: ast.FunctionTable): string => alias?.name ?? name;

function readList(clause: Clause, node: ast.FunctionTable, list: () => Expression): Readable {
  const binder = binderOf(clause);
  const unnests = new Unnests(binder);
  const sources = [unnests.add(list())];
  const names = [columnNameOf(node)];
  if (node.withOrdinality) {
    sources.push(unnests.add(call(binder, 'generate_series', [bigint(1), call(binder, 'array_length', [list()])])));
    names.push(ORDINALITY);
  }
  return readRows({ plan: unnests.over(ONE_ROW), sources, names });
}

function withOrdinality(clause: Clause, node: ast.FunctionTable, readable: Readable): Readable {
  if (!node.withOrdinality) return readable;
  const { plan, number } = numberRows(binderOf(clause), readable.plan);
  const { names, column } = readable;
  return { plan, names: [...names, ORDINALITY], column: (index) => (index < names.length ? column(index) : number) };
}

function bindUnnestTable(clause: Clause, node: ast.FunctionTable): Readable {
  expectArguments(node, 1);
  const argument = repeatable(clause, node.arguments[0]);
  return readList(clause, node, () => {
    const written = argument();
    const list = asList(written);
    if (!list) throw bindError(`UNNEST in FROM takes a list, and this is ${typeName(written.type)}.`, node.span);
    return list;
  });
}

/** Constant integers make a series that is never stored. Times, and bounds from other tables, make a list. */
function bindSeries(clause: Clause, node: ast.FunctionTable): Readable {
  expectArguments(node, 1, 3);
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const bindAll = () => node.arguments.map((argument) => bindExpression(clause, argument));
  const written = bindAll();
  const areIntegers = written.every((value) => binder.isUntyped(value) || canCast(value.type, BIGINT, 'implicit'));
  const values = written.map((value) =>
    areIntegers ? binder.constantOf(cast(binder, value, BIGINT, span)) : undefined,
  );
  if (values.includes(undefined)) return readList(clause, node, () => call(binder, node.name, bindAll(), span));
  const integers = values.filter((value) => typeof value === 'bigint');
  const [start, stop, step = 1n] = integers.length === 1 ? [0n, ...integers] : integers;
  if (step === 0n) throw bindError(`The step of ${node.name} cannot be 0.`, node.span);
  const name = columnNameOf(node);
  const series = values.includes(null)
    ? new Series(name, 0n, 0n, 1n)
    : located(span, () => new Series(name, start, node.name === 'range' ? stop : stop + (step > 0n ? 1n : -1n), step));
  return withOrdinality(clause, node, readSource(binder, series));
}

export function bindPaths(clause: Clause, node: ast.Expression): string[] {
  const paths = [bindOption(clause, node)].flat();
  if (paths.length > 0 && paths.every((path) => typeof path === 'string')) return paths;
  throw bindError('A file is named by a string, and several files by a list of strings.', node.span);
}

function fileReader(format: FileRequest['format']): TableFunction {
  return (clause, node) => {
    expectArguments({ ...node, named: [] }, 1);
    const binder = binderOf(clause);
    const request = { format, paths: bindPaths(clause, node.arguments[0]), options: bindOptions(clause, node.named) };
    return withOrdinality(
      clause,
      node,
      readSource(
        binder,
        located(node.span, () => binder.file(request)),
      ),
    );
  };
}

const TABLE_FUNCTIONS = new Map<string, TableFunction>([
  ['range', bindSeries],
  ['generate_series', bindSeries],
  ['unnest', bindUnnestTable],
  ['read_csv', fileReader('csv')],
  ['read_csv_auto', fileReader('csv')],
  ['read_parquet', fileReader('parquet')],
  ['read_json', fileReader('json')],
  ['read_json_auto', fileReader('json')],
  ['read_arrow', fileReader('arrow')],
  ['read_flight', fileReader('arrow')],
]);

export const tableFunctionNames = (): string[] => [...TABLE_FUNCTIONS.keys()];

export function bindTableFunction(environment: Environment, node: ast.FunctionTable): Readable {
  const { name, span } = node;
  const query = expandTableMacro(environment.binder, node);
  if (query) return withOrdinality(bareClause(environment, name), node, readRows(bindQuery(environment, query)));
  const clause = bareClause(environment, `the arguments of ${name}`);
  const { table: functions } = environment.binder.context.catalog.functions;
  const own = functions.get(name);
  if (own) return withOrdinality(clause, node, bindOwnTable(clause, node, own));
  const bind = TABLE_FUNCTIONS.get(name);
  if (bind) return bind(clause, node);
  const hint = suggestion(name, [...tableFunctionNames(), ...functions.names()]);
  throw bindError(`There is no table function "${name}".${hint}`, span);
}
