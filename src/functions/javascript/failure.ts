import { inspect, types } from 'node:util';
import { MorselError, type Span } from '../../errors.ts';
import { UnfitValue } from '../../types/js-value-shape.ts';

/** For what a user's function threw, or for a value of its own that does not fit its declared type. */
export function functionFailure(name: string, cause: unknown, span: Span | undefined): MorselError {
  const context = { span, detail: { function: name } };
  if (cause instanceof UnfitValue) {
    const place = cause.path ? `in "${cause.path}", ` : '';
    const message = `The function "${name}" gave a wrong result: ${place}${cause.message}.`;
    return new MorselError('FUNCTION', message, context);
  }
  const reason = cause instanceof Error || types.isNativeError(cause) ? cause.message : inspect(cause);
  return new MorselError('FUNCTION', `The function "${name}" failed: ${reason}`, { ...context, cause });
}
