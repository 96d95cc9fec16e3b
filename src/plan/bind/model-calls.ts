import { formOf } from '../../ai/answers.ts';
import { noModel, roleOf, type TaskName } from '../../ai/models.ts';
import { bindError } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { impliedLiteral } from '../../sql/grammar/nodes.ts';
import { parseTypeName } from '../../sql/parse.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { Expression } from '../expression.ts';
import { expectArguments } from './calls.ts';
import { binderOf, type Clause } from './clause.ts';
import { bindText } from './options.ts';
import { bindOwnCall } from './own-functions.ts';
import { bindType } from './typing.ts';

function bindAnswerType(clause: Clause, node: ast.Expression): SqlType {
  const text = bindText(clause, node);
  try {
    const type = bindType(parseTypeName(text));
    formOf(type);
    return type;
  } catch (error) {
    if (!(error instanceof MorselError)) throw error;
    const example = "'STRUCT(name VARCHAR, age INTEGER)'";
    throw bindError(`ai_extract takes a type here, such as ${example}. ${error.message}`, node.span);
  }
}

/** A call of `ai_embed` or one of its kin, which are JavaScript functions of the database's models. */
export function bindModelCall(clause: Clause, node: ast.CallExpression): Expression {
  const name = node.name as TaskName;
  const { models } = binderOf(clause).context;
  if (!models) throw noModel(roleOf(name), name, node.span);
  let returns: SqlType | undefined;
  let operands = node.arguments;
  if (name === 'ai_extract') {
    expectArguments(node, 2, 3);
    returns = bindAnswerType(clause, operands[1]);
    operands = operands.toSpliced(1, 1);
  }
  if (name === 'ai_complete') expectArguments(node, 1, 2);
  if ((name === 'ai_complete' || name === 'ai_extract') && operands.length === 1) {
    operands = [operands[0], impliedLiteral('string', '', node.span)];
  }
  return bindOwnCall(clause, { ...node, arguments: operands }, models.functionOf(name, returns, node.span));
}
