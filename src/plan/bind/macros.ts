import { bindError, foldName } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import { isAggregate, shorthandOf } from '../../functions/registry.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { call, impliedLiteral } from '../../sql/grammar/nodes.ts';
import { rewrite, template } from '../../sql/rewrite.ts';
import type { Binder } from './binder.ts';
import type { BoundChange } from './bound.ts';
import { refuseModifiers } from './calls.ts';
import { change } from './definitions.ts';
import { firstRepeat } from './typing.ts';

type Call = ast.CallExpression | ast.FunctionTable;
type Arguments = ReadonlyMap<string, ast.Expression>;

const fromElsewhere = <Tree extends ast.Node>(tree: Tree, span: Span): Tree => rewrite(tree, () => undefined, span);

function argumentsOf({ name, parameters }: ast.Macro, { arguments: values, named, span }: Call): Arguments {
  if (values.length > parameters.length) {
    throw bindError(`${name} takes ${counted(parameters.length, 'argument')}, and was given ${values.length}.`, span);
  }
  const names = parameters.map((parameter) => foldName(parameter.name));
  const given = new Map(values.map((value, at) => [names[at], value]));
  for (const argument of named) {
    const key = foldName(argument.name);
    if (!names.includes(key) || given.has(key)) {
      throw bindError(`${name} takes no further argument named "${argument.name}".`, argument.span);
    }
    given.set(key, argument.value);
  }
  for (const [at, parameter] of parameters.entries()) {
    if (given.has(names[at])) continue;
    if (!parameter.default) throw bindError(`${name} needs a value for "${parameter.name}".`, span);
    given.set(names[at], fromElsewhere(parameter.default, span));
  }
  return given;
}

function substitute<Tree extends ast.Node>(body: Tree, values: Arguments): Tree {
  return rewrite(body, (node) => {
    if (node.kind === 'lambda') {
      const visible = new Map(values);
      for (const name of node.parameters) visible.delete(foldName(name));
      return { ...node, body: substitute(node.body, visible) };
    }
    if (node.kind !== 'column') return undefined;
    const { parts, span } = node;
    const value = values.get(foldName(parts[0]));
    const field = (struct: ast.Expression, name: string) =>
      call('struct_extract', [struct, impliedLiteral('string', name, span)], 'field', span);
    return value && parts.slice(1).reduce(field, value);
  });
}

/** DISTINCT, FILTER and OVER on a macro go to the aggregates in it. */
function withModifiers(body: ast.Expression, node: ast.CallExpression): ast.Expression {
  const { filter, over, distinct } = node;
  refuseModifiers(node, ['FILTER', 'DISTINCT']);
  if (!filter && !over && !distinct) return body;
  const aggregates: ast.CallExpression[] = [];
  const modified = rewrite(body, (part) => {
    if (part.kind === 'query') return part;
    if (part.kind !== 'call' || !isAggregate(part.name)) return undefined;
    aggregates.push(part);
    return { ...part, filter, over, distinct };
  });
  const arePlain = aggregates.length > 0 && aggregates.every((part) => !part.filter && !part.over && !part.distinct);
  if (arePlain && !(distinct && node.arguments.length > 1)) return modified;
  throw bindError(`${node.name} does not take ${over ? 'OVER' : filter ? 'FILTER' : 'DISTINCT'}.`, node.span);
}

function builtIn({ name, span }: Call): ast.Macro | undefined {
  const found = shorthandOf(name);
  return (
    found && { name, parameters: found.parameters.map((each) => ({ name: each })), body: template(found.sql, span) }
  );
}

/** What a call stands for, if it is of a macro. */
export function expandMacro(binder: Binder, node: ast.CallExpression): ast.Expression | undefined {
  const own =
    node.spelling === 'function' || node.spelling === 'method' ? binder.context.catalog.macro(node.name) : undefined;
  const macro = own && own.body.kind !== 'query' ? own : builtIn(node);
  if (!macro || macro.body.kind === 'query') return undefined;
  return substitute(withModifiers(fromElsewhere(macro.body, node.span), node), argumentsOf(macro, node));
}

export function expandTableMacro(binder: Binder, node: ast.FunctionTable): ast.Query | undefined {
  const macro = binder.context.catalog.macro(node.name);
  if (macro?.body.kind !== 'query') return undefined;
  return substitute(fromElsewhere(macro.body, node.span), argumentsOf(macro, node));
}

export function bindCreateMacro({ context: { catalog } }: Binder, node: ast.CreateMacro): BoundChange {
  const { name, parameters, body, onExisting, span } = node;
  const repeated = firstRepeat(parameters.map((parameter) => parameter.name));
  if (repeated !== undefined) throw bindError(`This macro has two parameters named "${repeated}".`, span);
  rewrite(node, (part) => {
    if (part.kind === 'parameter') throw bindError('A parameter of the query is not allowed in a macro.', part.span);
    return undefined;
  });
  if (catalog.functions.scalar.get(name) || catalog.functions.table.get(name))
    throw bindError(`There is a JavaScript function named "${name}". Choose another name.`, span);
  const exists = catalog.macro(name) !== undefined;
  if (exists && onExisting === 'error') throw bindError(`Macro "${name}" already exists. Use CREATE OR REPLACE.`, span);
  return change(() => {
    if (!exists || onExisting === 'replace') catalog.defineMacro({ name, parameters, body });
  });
}
