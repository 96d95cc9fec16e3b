import { BlockList, isIPv6 } from 'node:net';
import {
  byteSize,
  checkOptions,
  FLAG,
  isText,
  OPEN_RULES,
  PEM,
  type Rules,
  TOKEN,
  wholeNumber,
} from '../api/options.ts';
import { MorselError } from '../errors.ts';
import { type Certificate, newToken } from './listener.ts';
import { MOST_MESSAGE_BYTES } from './streams.ts';

export interface ServeOptions {
  /** 127.0.0.1 by default. Off loopback it needs `tls` or `insecure`. */
  readonly host?: string | undefined;
  /** 8815 by default. 0 takes any that is free. */
  readonly port?: number | undefined;
  /** What each call must show. By default `MORSELVM_TOKEN`, or else a random one. */
  readonly token?: string | undefined;
  readonly tls?: Certificate | undefined;
  /** Allows a host off loopback without TLS, so that tokens and data cross the network as they are. */
  readonly insecure?: boolean | undefined;
  /** What the clients' SQL may touch, within the database's own `fileAccess`. Nothing by default. */
  readonly fileAccess?: boolean | readonly string[] | undefined;
  /** Refuses whatever changes a table or writes a file. */
  readonly readOnly?: boolean | undefined;
  /** Of a message from a client: bytes, or a size such as `'16MB'`. 64 MiB by default. */
  readonly maxMessageSize?: number | string | undefined;
  /** Of each kind: prepared statements, unread results, and calls that wait their turn. 1,024 by default. */
  readonly maxStatements?: number | undefined;
  /** Calls that run at once, 64 by default. */
  readonly maxQueries?: number | undefined;
}

export interface FlightServer extends AsyncDisposable {
  /** `grpc://host:port`, or `grpc+tls://host:port`. */
  readonly url: string;
  readonly port: number;
  readonly token: string;
  /** Takes no more calls, and cancels those that have not ended after `timeout` milliseconds, 30,000 by default. */
  close(options?: { readonly timeout?: number | undefined }): Promise<void>;
}

const RULES: Rules<ServeOptions> = {
  host: { takes: 'a name or an address', accepts: isText },
  port: wholeNumber(0, 65_535),
  token: TOKEN,
  tls: {
    takes: '{ cert, key }, both in PEM form',
    accepts: (value) => PEM.accepts(Object(value).cert) && PEM.accepts(Object(value).key),
    isSecret: true,
  },
  insecure: FLAG,
  fileAccess: OPEN_RULES.fileAccess,
  readOnly: FLAG,
  maxMessageSize: { takes: "a size under 2GB, such as '16MB'", accepts: (value) => Number(byteSize(value)) < 2 ** 31 },
  maxStatements: wholeNumber(1, 1_000_000),
  maxQueries: wholeNumber(1, 1_000_000),
};

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

/** The options, checked and with their defaults. */
export function settle(options: ServeOptions) {
  checkOptions('serve()', options, RULES);
  const { host = '127.0.0.1', port = 8815, token = process.env.MORSELVM_TOKEN || newToken(), tls, insecure } = options;
  const { fileAccess = false, readOnly = false, maxStatements = 1024, maxQueries = 64 } = options;
  checkOptions('serve()', { MORSELVM_TOKEN: token }, { MORSELVM_TOKEN: TOKEN });
  if (!tls && !insecure && !isLoopback(host)) {
    const problem = `On ${host}, tokens and data would cross the network unencrypted`;
    throw new MorselError('INPUT', `${problem}. Give a TLS certificate, or allow that with the option insecure.`);
  }
  const maxMessageBytes = byteSize(options.maxMessageSize) ?? MOST_MESSAGE_BYTES;
  return { host, port, token, tls, fileAccess, readOnly, maxMessageBytes, maxStatements, maxQueries };
}

export type Settled = ReturnType<typeof settle>;
