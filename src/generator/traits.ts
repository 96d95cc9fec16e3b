import { Builder } from '../bytecode/builder.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import { type Expression, isExternal, someExpression } from '../plan/expression.ts';
import { machineType } from '../types/sql-type.ts';
import { isNullable } from '../types/value.ts';
import { lowerIn, type Scope } from './expressions.ts';
import { isLongList } from './in-list.ts';
import type { Stream } from './stream.ts';

export interface Traits {
  /** Whether it calls the runtime or handles text, and so is worth running on few rows. */
  readonly costly: boolean;
  readonly calls: boolean;
  readonly mayFail: boolean;
}

/** Stands for the result of a lookup in a long list. No column has it. */
const LOOKED_UP_SLOT = 2 ** 30;

const mayFailInRuntime = (part: Expression): boolean =>
  (part.kind === 'call' && !part.binding.total && part.args.length > 0) || (part.kind === 'cast' && !part.orNull);

/** Finds out by lowering the expression into a pipeline that is thrown away. */
export function traitsOf(stream: Stream, expression: Expression): Traits {
  let looksUp = false;
  const b = new Builder(new ProgramBuilder(stream.b.program.fold));
  const scope: Scope = {
    b,
    shortcut(part) {
      if (!isLongList(part)) return undefined;
      looksUp = true;
      return { ...lowerIn(scope, part.args[0]), type: part.type, data: b.column(LOOKED_UP_SLOT, 'bool') };
    },
    column({ column }) {
      const real = stream.get(column);
      const data = b.assume(b.column(column.id * 2, machineType(column.type)), real.data.range);
      return { type: column.type, data, valid: isNullable(real) ? b.column(column.id * 2 + 1, 'bool') : b.true };
    },
  };
  lowerIn(scope, expression);
  const { checks } = b.traits;
  const calls = b.traits.calls || looksUp || isExternal(expression);
  const handlesText = someExpression(
    expression,
    ({ kind, args }) => kind !== 'isNull' && args.some(({ type }) => machineType(type) === 'str'),
  );
  return {
    calls,
    costly: calls || handlesText,
    mayFail: checks || (b.traits.calls && someExpression(expression, mayFailInRuntime)),
  };
}
