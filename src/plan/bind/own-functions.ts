import { ProgramBuilder } from '../../bytecode/program-builder.ts';
import { bindError } from '../../catalog/names.ts';
import type { ScalarFunction } from '../../functions/javascript/scalar.ts';
import type { ArgumentReader, TableFunction } from '../../functions/javascript/table.ts';
import { generateProgram } from '../../generator/generate.ts';
import { Result } from '../../results/result.ts';
import type * as ast from '../../sql/ast.ts';
import { canCast } from '../../types/coercion.ts';
import { isNumeric, type SqlType, typeName } from '../../types/sql-type.ts';
import { fold } from '../../vm/interpreter.ts';
import { Run } from '../../vm/run.ts';
import { unloadProgram } from '../../vm/runtime.ts';
import { type Expression, someExpression } from '../expression.ts';
import type { Branch } from '../logical.ts';
import { expectArguments, refuseModifiers } from './calls.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { bindExpression } from './expression.ts';
import { type Readable, readSource } from './from.ts';
import { cast } from './typing.ts';

/** A literal may become whatever it can be read as. Other values need an implicit cast, as for a built-in function. */
function fits(clause: Clause, argument: Expression, type: SqlType): boolean {
  if (canCast(argument.type, type, 'implicit')) return true;
  if (!binderOf(clause).isUntyped(argument)) return false;
  return argument.type.id === 'VARCHAR' || isNumeric(type);
}

function bindOperands(clause: Clause, node: ast.CallExpression | ast.FunctionTable, parameters: readonly SqlType[]) {
  binderOf(clause).refuseIfConfined(`Calling ${node.name}`, node.span);
  expectArguments(node, parameters.length);
  return node.arguments.map((written, place) => {
    const argument = bindExpression(clause, written);
    const type = parameters[place];
    if (fits(clause, argument, type)) return cast(binderOf(clause), argument, type, spanOf(clause, written));
    const problem = `${node.name} takes ${typeName(type)} here, and this is ${typeName(argument.type)}.`;
    throw bindError(`${problem} Cast it.`, written.span);
  });
}

export function bindOwnCall(clause: Clause, node: ast.CallExpression, own: ScalarFunction): Expression {
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  refuseModifiers(node);
  const args = bindOperands(clause, node, own.parameters);
  const binding = own.bind({ settings: binder.settings, span });
  if (binding.varies === 'row') binder.volatileCount++;
  return { kind: 'call', binding, type: binding.returns, args, span };
}

/** The arguments are a query of one row, so that one program serves all values of their parameters. */
function readerOf(branch: Branch): ArgumentReader {
  return async ({ budget, parameters, signal, modelMeter }, options) => {
    if (branch.sources.length === 0) return [];
    signal.throwIfAborted();
    const builder = new ProgramBuilder(fold);
    const result = new Result(builder, branch.sources);
    generateProgram(builder, branch, result.sink);
    const program = builder.finish();
    let run: Run | undefined;
    const cancel = () => run?.cancel(signal.reason);
    try {
      run = new Run(program, { budget, parameters });
      run.modelMeter = modelMeter;
      signal.addEventListener('abort', cancel);
      return (await result.arrays(run, options))[0];
    } finally {
      signal.removeEventListener('abort', cancel);
      run?.release();
      unloadProgram(program);
    }
  };
}

export function bindOwnTable(clause: Clause, node: ast.FunctionTable, own: TableFunction): Readable {
  const binder = binderOf(clause);
  const args = bindOperands(clause, node, own.signature.parameters);
  if (args.some((argument) => someExpression(argument, ({ kind }) => kind === 'column' || kind === 'subquery'))) {
    const problem = `The arguments of ${node.name} cannot have columns or subqueries.`;
    throw unsupported(`${problem} For rows from each row, unnest a scalar function that returns a list.`, node.span);
  }
  const columns = args.map(({ type }) => binder.column('argument', type));
  const reader = readerOf({ plan: { kind: 'values', columns, rows: [args] }, sources: columns });
  return readSource(binder, own.source(reader, { settings: binder.settings, span: spanOf(clause, node) }));
}
