import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { internal } from '../errors.ts';
import type { Comparison, Expression, ExpressionOf } from '../plan/expression.ts';
import { lowerCast } from '../types/cast.ts';
import { comparable } from '../types/compare.ts';
import { BOOLEAN, machineType } from '../types/sql-type.ts';
import { constantValue, sameCoding, type Value } from '../types/value.ts';

/** Where an expression finds its columns, and what has been worked out for it ahead of time. */
export interface Scope {
  readonly b: Builder;
  column(expression: ExpressionOf<'column'>): Value;
  /** `conditional` says that only some rows, perhaps none, need the expression. */
  shortcut?(expression: Expression, conditional: boolean): Value | undefined;
  /** Hears of the result of each external call, which holds for the rows of `b.guard`. */
  remember?(call: Expression, value: Value): void;
}

/** Whether a boolean is true, and not NULL. */
export const truthOf = (b: Builder, { data, valid }: Value): Register => b.and(valid, data);

const boolean = (data: Register, valid: Register): Value => ({ type: BOOLEAN, data, valid });

export function compareValues(b: Builder, operator: Comparison, left: Value, right: Value): Value {
  const isEquality = operator === '=' || operator === '<>' || operator === 'is' || operator === 'is not';
  const byCode =
    isEquality && left.coded?.coding.kind === 'dictionary' && sameCoding(left.coded.coding, right.coded?.coding);
  const [x, y] = [left, right].map((value) => (byCode && value.coded ? value.coded.code : comparable(b, value)));
  const valid = b.and(left.valid, right.valid);
  if (operator === 'is' || operator === 'is not') {
    const same = b.select(valid, b.equal(x, y), b.not(b.or(left.valid, right.valid)));
    return boolean(operator === 'is' ? same : b.not(same), b.true);
  }
  const method = (
    {
      '=': 'equal',
      '<>': 'notEqual',
      '<': 'less',
      '<=': 'lessOrEqual',
      '>': 'greater',
      '>=': 'greaterOrEqual',
    } as const
  )[operator];
  return boolean(b[method](x, y), valid);
}

/** One of two values, which stays coded where both are. */
export function selectValue(b: Builder, condition: Register, whenTrue: Value, whenFalse: Value): Value {
  const valid = b.select(condition, whenTrue.valid, whenFalse.valid);
  if (whenFalse.valid.constant === 0n) return { ...whenTrue, valid };
  if (whenTrue.valid.constant === 0n) return { ...whenFalse, valid };
  return { type: whenTrue.type, data: b.select(condition, whenTrue.data, whenFalse.data), valid };
}

class Lowering {
  private readonly scope: Scope;
  private readonly b: Builder;
  private conditionalDepth = 0;

  constructor(scope: Scope) {
    this.scope = scope;
    this.b = scope.b;
  }

  lower(expression: Expression): Value {
    const { b } = this;
    const { type, args } = expression;
    const ready = args.length > 0 ? this.scope.shortcut?.(expression, this.conditionalDepth > 0) : undefined;
    if (ready) return ready;
    switch (expression.kind) {
      case 'column':
        return this.scope.column(expression);
      case 'constant':
        return constantValue(b, type, expression.value);
      case 'parameter': {
        const { index } = expression;
        return {
          type,
          data: b.argument(
            machineType(type),
            (parameters) => parameters[index],
            `parameter ${index} ${machineType(type)}`,
          ),
          valid: b.true,
        };
      }
      case 'call': {
        const { binding, lambda } = expression;
        const invoke =
          lambda &&
          ((given: readonly Value[]) => lowerIn({ b, column: ({ column }) => given[-1 - column.id] }, lambda));
        const value = this.apply(expression, (values) => binding.lower(b, values, invoke));
        if (binding.external) this.scope.remember?.(expression, value);
        return value;
      }
      case 'cast':
        return this.apply(expression, ([value]) => lowerCast(b, value, type, expression));
      case 'compare':
        return compareValues(b, expression.operator, this.lower(args[0]), this.lower(args[1]));
      case 'in': {
        const needle = this.lower(args[0]);
        return this.connect(
          true,
          args.slice(1).map((item) => () => compareValues(b, '=', needle, this.lower(item))),
        );
      }
      case 'and':
      case 'or':
        return this.connect(
          expression.kind === 'or',
          args.map((operand) => () => this.lower(operand)),
        );
      case 'not': {
        const { data, valid } = this.lower(args[0]);
        return boolean(b.not(data), valid);
      }
      case 'isNull':
        return boolean(b.not(this.lower(args[0]).valid), b.true);
      case 'coalesce':
      case 'case':
        return this.choose(expression);
      case 'subquery':
        return internal('A subquery was not unnested');
    }
  }

  private apply({ args, span }: Expression, lower: (values: Value[]) => Value): Value {
    const values = args.map((argument) => this.lower(argument));
    this.b.span = span;
    return lower(values);
  }

  private onlyWhere<T>(condition: Register, generate: () => T): T {
    const depth = this.conditionalDepth;
    if (condition !== this.b.true) this.conditionalDepth++;
    const result = this.b.under(condition, generate);
    this.conditionalDepth = depth;
    return result;
  }

  /** AND and OR. One operand with the deciding value settles a row, and later operands cannot fail on it. */
  private connect(deciding: boolean, operands: readonly (() => Value)[]): Value {
    const { b } = this;
    let decided = b.false;
    let allValid = b.true;
    for (const operand of operands) {
      const { data, valid } = this.onlyWhere(b.not(decided), operand);
      decided = b.or(decided, b.and(valid, deciding ? data : b.not(data)));
      allValid = b.and(allValid, valid);
    }
    return boolean(deciding ? decided : b.not(decided), b.or(decided, allValid));
  }

  /** CASE and COALESCE. Each part runs under the rows that reach it. */
  private choose({ kind, args }: Expression): Value {
    const { b } = this;
    const arms: { taken: Register; value: Value }[] = [];
    let open = b.true;
    for (let index = 0; index < args.length - 1; index += kind === 'case' ? 2 : 1) {
      const first = this.onlyWhere(open, () => this.lower(args[index]));
      const taken = kind === 'case' ? truthOf(b, first) : first.valid;
      const value =
        kind === 'case'
          ? this.onlyWhere(b.and(open, taken), () => this.lower(args[index + 1]))
          : { ...first, valid: b.true };
      arms.push({ taken, value });
      open = b.and(open, b.not(taken));
    }
    const otherwise = this.onlyWhere(open, () => this.lower(args[args.length - 1]));
    return arms.reduceRight((rest, { taken, value }) => selectValue(b, taken, value, rest), otherwise);
  }
}

/** Lowers an expression to registers: NULLs become validity registers, and branches become guards and selects. */
export const lowerIn = (scope: Scope, expression: Expression): Value => new Lowering(scope).lower(expression);
