import { MorselError } from '../errors.ts';
import type { CastFamily } from './cast.ts';
import { typeName } from './sql-type.ts';

export const castNumber: CastFamily = (_b, value, to) => {
  throw new MorselError('UNSUPPORTED', `A cast from ${typeName(value.type)} to ${typeName(to)} is not supported`);
};
