// Errors as gRPC statuses, and back.
import type { StatusObject } from '@grpc/grpc-js';
import { asMorselError } from '../api/failure.ts';
import { harmless } from '../control-codes.ts';
import { type ErrorCode, MorselError } from '../errors.ts';
import { grpc } from './libraries.ts';

type StatusName = keyof ReturnType<typeof grpc>['status'];

/** Carries the code itself, of which a status tells less. */
const CODE_TRAILER = 'morselvm-code';
/** Clients refuse trailers of over 8 kB, and a byte may take three. */
const MOST_MESSAGE_BYTES = 2000;

const STATUSES: Readonly<Record<ErrorCode, StatusName>> = {
  INPUT: 'INVALID_ARGUMENT',
  SYNTAX: 'INVALID_ARGUMENT',
  BIND: 'INVALID_ARGUMENT',
  CONVERSION: 'INVALID_ARGUMENT',
  OVERFLOW: 'INVALID_ARGUMENT',
  DIVISION_BY_ZERO: 'INVALID_ARGUMENT',
  CARDINALITY: 'INVALID_ARGUMENT',
  CONSTRAINT: 'INVALID_ARGUMENT',
  IO: 'UNKNOWN',
  FUNCTION: 'UNKNOWN',
  PERMISSION: 'PERMISSION_DENIED',
  LIMIT: 'RESOURCE_EXHAUSTED',
  OUT_OF_MEMORY: 'RESOURCE_EXHAUSTED',
  CANCELLED: 'CANCELLED',
  TIMEOUT: 'DEADLINE_EXCEEDED',
  UNSUPPORTED: 'UNIMPLEMENTED',
  INTERNAL: 'INTERNAL',
};

const CODES: Partial<Record<string, ErrorCode>> = {
  UNAUTHENTICATED: 'PERMISSION',
  PERMISSION_DENIED: 'PERMISSION',
  UNIMPLEMENTED: 'UNSUPPORTED',
};

/** A failure for which gRPC has a status that no code stands for. */
export const refusal = (status: StatusName, code: ErrorCode, message: string): MorselError =>
  new MorselError(code, message, { detail: { answer: status } });

export function statusOf(thrown: unknown): StatusObject {
  const { code, message, detail } = asMorselError(thrown);
  const metadata = new (grpc().Metadata)();
  metadata.set(CODE_TRAILER, code);
  const details = Buffer.from(message).toString('utf8', 0, MOST_MESSAGE_BYTES);
  return { code: grpc().status[(detail.answer as StatusName) ?? STATUSES[code]], details, metadata };
}

/** `detail.status` is the name of the status. A server may quote the token that it was sent, and the error does not. */
export function errorOf({ code, details, metadata }: StatusObject, server: string, token: string | undefined) {
  const status = grpc().status[code];
  const own = String(metadata.get(CODE_TRAILER)[0]);
  const reason = harmless(token ? details.replaceAll(token, '***') : details);
  return new MorselError(
    Object.hasOwn(STATUSES, own) ? (own as ErrorCode) : (CODES[status] ?? 'IO'),
    `The call to '${server}' failed: ${reason || status}`,
    { detail: { server, status } },
  );
}
