import { MorselError } from '../../errors.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import type { Generation, Stream } from '../stream.ts';

export function produceWindow(
  _generation: Generation,
  _plan: PhysicalOf<'window'>,
  _streams: readonly Stream[],
): Stream {
  throw new MorselError('UNSUPPORTED', 'Window functions are not supported');
}
