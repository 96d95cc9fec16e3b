import { DOUBLE, NULL } from '../../types/sql-type.ts';
import { constantValue } from '../../types/value.ts';
import { scalar } from '../define.ts';

export const random = [
  scalar('random', {
    doc: 'A random number from 0 up to, but not including, 1.',
    examples: [['random() < 1', 'true']],
    takes: {},
    returns: DOUBLE,
    varies: 'row',
    lower: (b) => b.effect('random.fraction', { outputs: ['f64'] }).outputs[0],
  }),
  scalar('setseed', {
    doc: 'Seeds `random` with a number from -1 to 1. The whole process shares one sequence, so draws repeat only while one query at a time runs on one thread.',
    examples: [['setseed(0.42)', null]],
    takes: { seed: DOUBLE },
    returns: NULL,
    varies: 'row',
    lower(b, [seed]) {
      const isOutside = b.greater(b.unary('absolute', seed), 1);
      b.fail(isOutside, 'INPUT', 'setseed takes a number from -1 to 1');
      b.under(b.not(isOutside), () => b.effect('random.seed', { inputs: [seed] }));
      return constantValue(b, NULL, null);
    },
  }),
];
