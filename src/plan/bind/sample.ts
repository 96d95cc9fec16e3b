import { bindError } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import { DOUBLE } from '../../types/sql-type.ts';
import { compare, constant } from '../expression.ts';
import { bareClause, type Environment } from './clause.ts';
import type { From } from './from.ts';
import { bindOption } from './options.ts';
import { ascending, bindLimit, sort } from './ordering.ts';
import { filter } from './plans.ts';
import { call } from './typing.ts';

/** A percentage keeps each row by chance. A count keeps the rows that draw the least numbers. */
export function sampled(environment: Environment, from: From, sample: ast.Sample | undefined): From {
  if (!sample) return from;
  const { size, unit } = sample;
  const draw = call(environment.binder, 'random', []);
  if (unit === 'rows') {
    return {
      ...from,
      plan: bindLimit(environment, sort(from.plan, [ascending(draw)]), { limit: size, offset: undefined }),
    };
  }
  const percent = bindOption(bareClause(environment, 'a sample'), size);
  if (typeof percent !== 'number' || !(percent >= 0 && percent <= 100)) {
    throw bindError('The percentage of a sample must be from 0 to 100.', size.span);
  }
  return { ...from, plan: filter(from.plan, compare('<', draw, constant(DOUBLE, percent / 100))) };
}
