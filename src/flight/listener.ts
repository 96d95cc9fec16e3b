// The server's end of the transport. It knows tokens, TLS, bounds and back-pressure, and nothing of SQL.
import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { isIPv6 } from 'node:net';
import { createSecureContext } from 'node:tls';
import { promisify } from 'node:util';
import type { Metadata, ServerCredentials, ServerDuplexStream } from '@grpc/grpc-js';
import { MorselError } from '../errors.ts';
import { grpc } from './libraries.ts';
import { type Method, type RequestOf, type ResponseOf, wireOf } from './protocol.ts';
import { refusal, statusOf } from './status.ts';
import { inOrder, MOST_MESSAGE_BYTES, readOneAhead, reuseSendBuffer, send } from './streams.ts';

type Responses<M extends Method> = Iterable<ResponseOf<M>> | AsyncIterable<ResponseOf<M>>;

/**
 * The next response is asked for once the last has gone out. `signal` is aborted when the call is over, for whatever
 * reason. An upload that breaks off throws, and never just ends.
 */
export type Handlers = {
  readonly [M in Exclude<Method, 'Handshake'>]?: (
    request: M extends 'DoPut' ? AsyncGenerator<RequestOf<M>, void> : RequestOf<M>,
    signal: AbortSignal,
  ) => Responses<M>;
};

/** In PEM form. */
export interface Certificate {
  readonly cert: string | Uint8Array;
  readonly key: string | Uint8Array;
}

export interface ListenOptions {
  readonly host: string;
  /** 0 takes any that is free. */
  readonly port: number;
  readonly token: string;
  readonly tls?: Certificate | undefined;
  readonly maxMessageBytes?: number | undefined;
}

export interface Listener {
  readonly port: number;
  /** `grpc://host:port`, or `grpc+tls://host:port`. */
  readonly url: string;
  /** Takes no more calls, and cancels those that have not ended after so many milliseconds. */
  close(graceMs?: number): Promise<void>;
}

type Call = ServerDuplexStream<unknown, unknown>;
type Handler = (request: unknown, signal: AbortSignal) => Iterable<unknown> | AsyncIterable<unknown>;

const CALLS_FOR_CONNECTION = 256;
/** A client that vanishes without a word is found out by a ping. */
const PING_MS = 30_000;

export const newToken = (): string => randomBytes(24).toString('base64url');

/** Tools that know only a user and a password give the token as the password. */
function tokenIn(metadata: Metadata): string {
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(String(metadata.get('authorization')[0])) ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  return scheme.toLowerCase() === 'basic' ? String(Buffer.from(value, 'base64')).replace(/^[^:]*:/, '') : '';
}

/** Digests have one length, so the time tells nothing of the token's. */
const digestOf = (token: string): Buffer => hash('sha256', token, 'buffer');

function credentialsOf(tls: Certificate | undefined): ServerCredentials {
  const { ServerCredentials } = grpc();
  if (!tls) return ServerCredentials.createInsecure();
  const [cert, key] = [Buffer.from(tls.cert), Buffer.from(tls.key)];
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new MorselError('INPUT', `The certificate and its key cannot be used: ${(cause as Error).message}`, {
      cause,
    });
  }
  return ServerCredentials.createSsl(null, [{ cert_chain: cert, private_key: key }]);
}

async function respond(call: Call, method: Method, handler: Handler): Promise<void> {
  const ending = new AbortController();
  const { signal } = ending;
  call.on('cancelled', () => ending.abort(new MorselError('CANCELLED', 'The client has left.')));
  readOneAhead(call);
  reuseSendBuffer(call);
  const requests = inOrder(call, signal);
  const request = method === 'DoPut' ? requests : ((await requests.next()).value ?? {});
  for await (const response of handler(request, signal)) await send(call, response, signal);
}

export async function listen(handlers: Handlers, options: ListenOptions): Promise<Listener> {
  const { host, token, tls, maxMessageBytes = MOST_MESSAGE_BYTES } = options;
  if (!token) throw new MorselError('INPUT', 'A Flight server needs a token.');
  const credentials = credentialsOf(tls);
  const server = new (grpc().Server)({
    'grpc.max_receive_message_length': maxMessageBytes,
    'grpc.max_concurrent_streams': CALLS_FOR_CONNECTION,
    'grpc.keepalive_time_ms': PING_MS,
    'grpc.keepalive_timeout_ms': PING_MS,
    // Without it, gRPC keeps no list of the connections that `forceShutdown` is to end.
    'grpc.enable_channelz': 1,
  });
  const expected = digestOf(token);
  const answering = new Set<Promise<unknown>>();

  async function answer(call: Call, method: Method, handler: Handler): Promise<void> {
    if (!timingSafeEqual(digestOf(tokenIn(call.metadata)), expected)) {
      throw refusal('UNAUTHENTICATED', 'PERMISSION', 'The token is wrong or missing.');
    }
    if (method !== 'Handshake') return respond(call, method, handler);
    const headers = new (grpc().Metadata)();
    headers.set('authorization', `Bearer ${token}`);
    call.sendMetadata(headers);
    await respond(call, method, handler);
  }

  for (const [method, handler] of Object.entries({ ...handlers, Handshake: () => [] }) as [Method, Handler][]) {
    const { path, request, response } = wireOf(method);
    const onCall = (call: Call) => {
      const done = answer(call, method, handler)
        .then(
          () => call.end(),
          (error) => call.emit('error', statusOf(error)),
        )
        .finally(() => answering.delete(done));
      answering.add(done);
    };
    // As a stream both ways, a call is handed over before any of its messages is read, so the token comes first.
    server.register(path, onCall, response.encode as (value: unknown) => Buffer, request.decode, 'bidi');
  }

  const name = isIPv6(host) ? `[${host}]` : host;
  const port = await promisify(server.bindAsync)
    .call(server, `dns:${name}:${options.port}`, credentials)
    .catch((cause: Error) => {
      server.forceShutdown();
      const reason = /listen (\w+: [a-z ]+[a-z])/.exec(cause.message)?.[1] ?? cause.message;
      throw new MorselError('IO', `Cannot listen on ${name}:${options.port}: ${reason}`, { cause });
    });
  return {
    port,
    url: `${tls ? 'grpc+tls' : 'grpc'}://${name}:${port}`,
    async close(graceMs = 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, graceMs);
        server.tryShutdown(() => resolve(clearTimeout(timer)));
      });
      server.forceShutdown();
      await Promise.all(answering);
    },
  };
}
