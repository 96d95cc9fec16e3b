import { Builder } from '../bytecode/builder.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import { type Expression, someExpression } from '../plan/expression.ts';
import { machineType } from '../types/sql-type.ts';
import { isNullable } from '../types/value.ts';
import { lowerIn } from './expressions.ts';
import type { Stream } from './stream.ts';

export interface Traits {
  /** Whether it calls the runtime or handles text, and so is worth running on few rows. */
  readonly costly: boolean;
  readonly calls: boolean;
  readonly mayFail: boolean;
}

/** Functions of text whose routines fail on no text, given that their other arguments work at all. */
const NEVER_FAIL = new Set([
  ...['like', 'ilike', 'like_escape', 'ilike_escape', '~~', '~~*', '!~~', '!~~*', 'not_like', 'not_ilike'],
  ...['contains', 'starts_with', 'ends_with', 'strpos', 'regexp_matches', 'regexp_full_match', 'regexp_extract'],
  ...['length', 'strlen', 'lower', 'upper', 'trim', 'ltrim', 'rtrim', 'left', 'right', 'substring', 'split_part'],
  ...['||', 'concat', 'replace', 'regexp_replace', 'nullif'],
]);

const mayFailInRuntime = (part: Expression): boolean =>
  (part.kind === 'call' && !NEVER_FAIL.has(part.binding.name) && part.args.length > 0) ||
  (part.kind === 'cast' && !part.orNull);

/** Finds out by lowering the expression into a pipeline that is thrown away. */
export function traitsOf(stream: Stream, expression: Expression): Traits {
  const b = new Builder(new ProgramBuilder(stream.b.program.fold));
  lowerIn(
    {
      b,
      column({ column }) {
        const real = stream.get(column);
        const data = b.assume(b.column(column.id * 2, machineType(column.type)), real.data.range);
        return { type: column.type, data, valid: isNullable(real) ? b.column(column.id * 2 + 1, 'bool') : b.true };
      },
    },
    expression,
  );
  const { calls, checks } = b.traits;
  const handlesText = someExpression(
    expression,
    ({ kind, args }) => kind !== 'isNull' && args.some(({ type }) => machineType(type) === 'str'),
  );
  return {
    calls,
    costly: calls || handlesText,
    mayFail: checks || (calls && someExpression(expression, mayFailInRuntime)),
  };
}
