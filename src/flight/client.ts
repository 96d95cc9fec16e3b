// The client's end of the transport.
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { Client, StatusObject } from '@grpc/grpc-js';
import { checkOptions, TOKEN } from '../api/options.ts';
import { MorselError } from '../errors.ts';
import type { FlightCredentials } from '../sources/files/remote/options.ts';
import { isFlight, shownPath } from '../sources/files/urls.ts';
import { grpc } from './libraries.ts';
import { type Method, type RequestOf, type ResponseOf, wireOf } from './protocol.ts';
import { errorOf } from './status.ts';
import { MOST_MESSAGE_BYTES, readOneAhead, send } from './streams.ts';

export interface ClientOptions extends FlightCredentials {
  /** The largest message to accept. */
  readonly maxMessageBytes?: number | undefined;
}

/** HTTP/2's own window of 64 kB would stop the sender after every few packets. */
const WINDOW_BYTES = 4 << 20;
/** Servers hang up on clients that ping more often. */
const PING_MS = 300_000;

/** A connection to `grpc://host:port` or `grpc+tls://host:port`, made at the first call. */
export class FlightClient implements Disposable {
  private readonly server: string;
  private readonly client: Client;
  readonly #token: string | undefined;

  constructor(url: string, { token, ca, maxMessageBytes = MOST_MESSAGE_BYTES }: ClientOptions = {}) {
    const { protocol = '', host, hostname = '', port } = URL.parse(url) ?? {};
    if (!isFlight(url) || !port) {
      const forms = 'Write grpc://host:port or grpc+tls://host:port.';
      throw new MorselError('INPUT', `'${shownPath(url)}' names no Flight server. ${forms}`);
    }
    checkOptions('a Flight client', { token }, { token: TOKEN });
    const { Client, credentials } = grpc();
    const name = hostname.replace(/^\[|\]$/g, '');
    const verification = { checkServerIdentity: (_: string, cert: PeerCertificate) => checkServerIdentity(name, cert) };
    const isSecure = protocol === 'grpc+tls:';
    const security = isSecure
      ? credentials.createSsl(ca ? Buffer.from(ca) : null, null, null, verification)
      : credentials.createInsecure();
    this.server = `${protocol}//${host}`;
    this.#token = token;
    // Without the scheme, a host called `unix` would be a socket file.
    this.client = new Client(`dns:${host}`, security, {
      // Node.js refuses to greet a server by an address, as gRPC would. The certificate must still be for that address.
      ...(isSecure && isIP(name) && { 'grpc.ssl_target_name_override': 'address.invalid' }),
      'grpc.max_receive_message_length': maxMessageBytes,
      'grpc-node.flow_control_window': WINDOW_BYTES,
      'grpc.keepalive_time_ms': PING_MS,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.service_config_disable_resolution': 1,
      'grpc.enable_http_proxy': 0,
      'grpc.enable_retries': 0,
      'grpc.enable_channelz': 0,
    });
  }

  /**
   * Sends the requests as fast as the server takes them, and yields its responses. Leaving the loop cancels the call.
   * So does the signal, or a failure of the requests, and then that reason is thrown.
   */
  async *call<M extends Method>(
    method: M,
    requests: Iterable<RequestOf<M>> | AsyncIterable<RequestOf<M>>,
    signal?: AbortSignal,
  ): AsyncGenerator<ResponseOf<M>, void> {
    signal?.throwIfAborted();
    const { path, request, response } = wireOf(method);
    const headers = new (grpc().Metadata)();
    if (this.#token) headers.set('authorization', `Bearer ${this.#token}`);
    const encode = request.encode as (value: unknown) => Buffer;
    const call = this.client.makeBidiStreamRequest(path, encode, response.decode, headers);
    readOneAhead(call);
    const ending = new AbortController();
    let failure: { reason: unknown } | undefined;
    const stop = (reason: unknown) => {
      if (ending.signal.aborted) return;
      failure = { reason };
      ending.abort();
      call.cancel();
    };
    const abort = () => stop(signal?.reason);
    signal?.addEventListener('abort', abort);
    call.on('status', () => ending.abort());
    call.on('error', (status: StatusObject) => {
      failure ??= { reason: errorOf(status, this.server, this.#token) };
    });
    const sendAll = async () => {
      for await (const message of requests) await send(call, message, ending.signal);
      ending.signal.throwIfAborted();
      call.end();
    };
    sendAll().catch(stop);
    try {
      yield* call.iterator({ destroyOnReturn: false });
    } catch (reason) {
      failure ??= { reason };
    } finally {
      signal?.removeEventListener('abort', abort);
      ending.abort();
      call.cancel();
    }
    if (failure) throw failure.reason;
  }

  /** For a method that gives one response. */
  async ask<M extends Method>(method: M, request: RequestOf<M>, signal?: AbortSignal): Promise<ResponseOf<M>> {
    for await (const response of this.call(method, [request], signal)) return response;
    throw new MorselError('IO', `'${this.server}' gave no answer to ${method}.`);
  }

  [Symbol.dispose](): void {
    this.client.close();
  }
}
