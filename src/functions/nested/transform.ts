import { internal } from '../../errors.ts';
import { elementType, filterElements, mapElements, zipLists } from '../../types/packed.ts';
import { listOf, type SqlType, structOf } from '../../types/sql-type.ts';
import type { ScalarBinding } from '../binding.ts';
import { scalar } from '../define.ts';

const OVER_ELEMENTS = { list_transform: mapElements, list_filter: filterElements };
export type OverElements = keyof typeof OVER_ELEMENTS;

/** The lambda is given an element, and then the call's other arguments. */
export const overElements = (
  name: OverElements,
  parameters: readonly SqlType[],
  result: SqlType,
  varies: ScalarBinding['varies'],
): ScalarBinding => ({
  name,
  parameters,
  returns: listOf(result),
  strict: false,
  total: false,
  varies,
  lower(b, [list, ...captured], lambda = () => internal('A lambda is missing')) {
    const data = b.under(list.valid, () => OVER_ELEMENTS[name](b, list, (element) => lambda([element, ...captured])));
    return { type: listOf(result), data, valid: list.valid };
  },
});

export const zip = scalar('$zip', {
  doc: 'Pairs the elements of two lists of one length.',
  examples: [],
  signature: '(first T[], second U[]) → STRUCT(T, U)[]',
  resolve(args) {
    const parameters = args.map(({ type }) => type);
    const returns = listOf(structOf(parameters.map((type) => ({ name: '', type: elementType(type) }))));
    return { parameters, returns, lower: (b, _, { values }) => zipLists(b, values[0], values[1]) };
  },
});
