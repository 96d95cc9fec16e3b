// Other Flight servers, as SQL names them.
import { unescape as decodePercents } from 'node:querystring';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import { isUnderPrefix } from '../sources/files/urls.ts';
import { FlightClient } from './client.ts';

/** The token is the URL's password, or else that of the longest prefix in the options. */
export function connectTo(url: string, { flight = {} }: RemoteOptions): FlightClient {
  const prefixes = Object.keys(flight).filter((prefix) => isUnderPrefix(url, prefix));
  const given = prefixes.sort((a, b) => a.length - b.length).map((prefix) => flight[prefix]);
  const password = URL.parse(url)?.password;
  return new FlightClient(url, Object.assign({}, ...given, password && { token: decodePercents(password) }));
}

export const pathIn = (url: string): string[] =>
  (URL.parse(url)?.pathname ?? '').split('/').flatMap((step) => (step === '' ? [] : decodePercents(step)));
