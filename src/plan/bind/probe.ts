import { MorselError, type Span } from '../../errors.ts';
import { VARCHAR } from '../../types/sql-type.ts';
import { reference } from '../expression.ts';
import type { Branch, Plan } from '../logical.ts';
import { expressionsOf, outputIds, rewriteWithSubqueries, usesOnly } from '../transform.ts';
import type { Binder } from './binder.ts';
import type { BoundQuery } from './bound.ts';
import { unsupported } from './clause.ts';
import { sharing } from './common-tables.ts';
import { ascending, sort } from './ordering.ts';
import { distinct, evaluate } from './plans.ts';
import { cast } from './typing.ts';

/** Thrown where binding needs the result of a query. Binding starts again once it has run. */
export class ProbeNeeded {
  readonly query: BoundQuery;

  constructor(query: BoundQuery) {
    this.query = query;
  }
}

function isCorrelated(plan: Plan): boolean {
  const nodes: Plan[] = [];
  rewriteWithSubqueries(plan, (node) => nodes[nodes.push(node) - 1]);
  const defined = new Set(nodes.flatMap((node) => [...outputIds(node)]));
  return !nodes.flatMap(expressionsOf).every((expression) => usesOnly(expression, defined));
}

/** The distinct values of one column, in order and as text. `subject` starts the sentence of an error. */
export function distinctTexts(binder: Binder, rows: Branch, most: number, subject: string, span: Span) {
  const known = binder.probed.shift();
  if (known && known.length <= most) return known;
  if (known) throw new MorselError('LIMIT', `${subject} has more than the limit of ${most} values.`, { span });
  if (binder.recursions > 0 || isCorrelated(rows.plan)) {
    throw unsupported(`${subject} is not supported in a recursive or correlated query.`, span);
  }
  const { plan, sources } = distinct(binder, rows);
  const value = reference(sources[0]);
  const first: Plan = { kind: 'limit', input: sort(plan, [ascending(value)]), count: most + 1, offset: 0 };
  const texts = evaluate(binder, { plan: first, sources }, [cast(binder, value, VARCHAR, span)]);
  const branch = { ...texts, plan: sharing(binder.openShares.flat(), texts.plan) };
  throw new ProbeNeeded({ kind: 'query', branch, names: ['value'] });
}
