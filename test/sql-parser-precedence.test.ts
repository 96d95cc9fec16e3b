import * as fc from 'fast-check';
import { loadModule, parseSync } from 'libpg-query';
import { expect, it } from 'vitest';
import { parseItem } from './support/syntax.ts';

await loadModule();

const binaryOperators = `+ - * / % ^ || & | << >> -> ->> = <> < >= AND OR LIKE ILIKE`
  .split(' ')
  .concat('NOT LIKE', 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM', 'AT TIME ZONE');
const postfixes = ['IS NULL', 'IS NOT NULL', 'IS TRUE', 'IS NOT FALSE', 'ISNULL', ':: int4', 'IN (k)', '= ANY (k)'];

/** Operators are strung together with few parentheses, so that the grouping is left to each parser. */
const { expression } = fc.letrec((tie) => {
  const operand = tie('expression');
  const column = fc.constantFrom('a', 'b', 'c', 'd');
  const join = (...parts) => fc.tuple(...parts).map((texts) => texts.join(' '));
  const word = fc.constantFrom;
  return {
    expression: fc.oneof(
      { maxDepth: 4, depthSize: 'max' },
      column,
      { weight: 6, arbitrary: join(operand, word(...binaryOperators), operand) },
      { weight: 2, arbitrary: join(word('-', '+', '~', 'NOT'), operand) },
      { weight: 2, arbitrary: join(operand, word(...postfixes)) },
      join(operand, word('BETWEEN', 'NOT BETWEEN'), column, word('+', '||', '<'), column, word('AND'), operand),
      join(word('('), operand, word(')')),
    ),
  };
});

const negate = (negated, tree) => (negated ? ['not', tree] : tree);
const ourSymbols = { json_extract: '->', json_extract_string: '->>' };

function ourGrouping(node) {
  const group = (operator, ...operands) => [operator, ...operands.map(ourGrouping)];
  switch (node.kind) {
    case 'column':
      return node.parts[0];
    case 'call':
      return group(ourSymbols[node.name] ?? node.name, ...node.arguments);
    case 'and':
    case 'or':
      return group(node.kind, ...node.operands);
    case 'comparison':
      return group(node.operator, node.left, node.right);
    case 'between':
      return negate(node.negated, group('between', node.operand, node.low, node.high));
    default:
      return group(node.kind, node.operand);
  }
}

function postgresGrouping(wrapper) {
  const [[type, node]] = Object.entries(wrapper);
  const group = (operator, ...operands) => [operator, ...operands.filter(Boolean).map(postgresGrouping)];
  switch (type) {
    case 'ColumnRef':
      return node.fields[0].String.sval;
    case 'TypeCast':
      return group('cast', node.arg);
    case 'NullTest':
    case 'BooleanTest':
      return group('is', node.arg);
    case 'FuncCall':
      return group('timezone', ...node.args);
    case 'BoolExpr': {
      const [operator, ...operands] = group(node.boolop.replace('_EXPR', '').toLowerCase(), ...node.args);
      const flatten = (operand) => (operator !== 'not' && operand[0] === operator ? operand.slice(1) : [operand]);
      return [operator, ...operands.flatMap(flatten)];
    }
  }
  if (node.kind.endsWith('BETWEEN')) {
    return negate(node.kind.includes('NOT'), group('between', node.lexpr, ...node.rexpr.List.items));
  }
  if (node.kind === 'AEXPR_IN') return group('in', node.lexpr);
  if (node.kind === 'AEXPR_OP_ANY') return group('quantified', node.lexpr);
  const distinctness = { AEXPR_DISTINCT: 'is distinct from', AEXPR_NOT_DISTINCT: 'is not distinct from' };
  return group(distinctness[node.kind] ?? node.name[0].String.sval, node.lexpr, node.rexpr);
}

function attempt(parse) {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

it('groups operators as PostgreSQL does, and rejects what it rejects', async () => {
  let accepted = 0;
  const property = fc.property(expression, (sql) => {
    const theirs = attempt(() => parseSync(`SELECT (${sql})`).stmts[0].stmt.SelectStmt.targetList[0].ResTarget.val);
    const ours = attempt(() => parseItem(`(${sql})`));
    expect(ours && ourGrouping(ours)).toEqual(theirs && postgresGrouping(theirs));
    if (ours) accepted++;
  });
  await fc.assert(property, { seed: 3, numRuns: 5000 });
  expect(accepted).toBeGreaterThan(2500);
});
