import type { ErrorCode } from '../../errors.ts';
import { elementCount } from '../../types/packed.ts';
import { BIGINT, BOOLEAN, NULL, VARCHAR } from '../../types/sql-type.ts';
import { constantValue } from '../../types/value.ts';
import { scalar } from '../define.ts';

export const failures = [
  scalar('error', {
    doc: 'Fails the query with the code INPUT and this message, in any row that reaches it.',
    examples: [["CASE WHEN 1 < 0 THEN error('negative') ELSE 1 END", '1']],
    takes: { message: VARCHAR },
    returns: NULL,
    varies: 'row',
    lower(b, inputs) {
      b.effect('text.raise', { inputs });
      return constantValue(b, NULL, null);
    },
  }),
  scalar('$violation', {
    doc: 'Fails the query with the code CONSTRAINT and this message, in any row that reaches it.',
    examples: [],
    takes: { message: VARCHAR },
    returns: BOOLEAN,
    varies: 'row',
    lower(b, inputs) {
      b.effect('text.raise', { inputs, options: { isConstraint: true } });
      return b.false;
    },
  }),
  scalar('$fail_if', {
    doc: 'Gives `value`, and fails where the condition is true.',
    examples: [],
    signature: '(condition BOOLEAN, value T, code constant VARCHAR, message constant VARCHAR) → T',
    resolve(args) {
      if (args.length !== 4) return undefined;
      const [code, message] = [args[2].constant(), args[3].constant()];
      if (typeof code !== 'string' || typeof message !== 'string') return undefined;
      return {
        parameters: [BOOLEAN, args[1].type, VARCHAR, VARCHAR],
        returns: args[1].type,
        lowerNullable(b, [condition, value]) {
          b.fail(b.and(condition.valid, condition.data), code as ErrorCode, message);
          return value;
        },
      };
    },
  }),
  scalar('$sized', {
    doc: 'Gives the list if it has this length. Another one fails with the message, or without one gives NULL.',
    examples: [],
    signature: '(list T[], length BIGINT, message constant VARCHAR) → T[]',
    resolve(args) {
      if (args.length !== 3) return undefined;
      const message = args[2].constant();
      return {
        parameters: [args[0].type, BIGINT, VARCHAR],
        returns: args[0].type,
        lowerNullable(b, [list, length]) {
          const count = b.under(list.valid, () => elementCount(b, list.data));
          const fits = b.and(list.valid, b.equal(count, length.data));
          if (typeof message === 'string') b.fail(b.and(list.valid, b.not(fits)), 'CONVERSION', message);
          return { data: list.data, valid: typeof message === 'string' ? list.valid : fits };
        },
      };
    },
  }),
  scalar('$single', {
    doc: "Gives a scalar subquery's value, and fails where it had more than one row.",
    examples: [],
    signature: '(value T, count BIGINT) → T',
    resolve(args) {
      if (args.length !== 2) return undefined;
      return {
        parameters: [args[0].type, BIGINT],
        returns: args[0].type,
        lowerNullable(b, [value, count]) {
          const message = 'A subquery that is used as a value gave more than one row. Aggregate it, or add LIMIT 1';
          b.fail(b.and(count.valid, b.greater(count.data, 1)), 'CARDINALITY', message);
          return value;
        },
      };
    },
  }),
];
