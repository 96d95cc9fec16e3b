import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { unescape as decodePercents } from 'node:querystring';
import { unreadable } from '../failures.ts';
import type { Entry, Search } from '../storage.ts';
import { isUnderPrefix, shownPath } from '../urls.ts';
import { RemoteFile } from './file.ts';
import { RequestFailure, refusal, type Transport } from './requests.ts';

const MOST_REDIRECTS = 10;
const REDIRECTS: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);

/** Each hop gets only what was given for it: the headers of its own prefix, and the password of its own origin. */
function headersFor(url: URL, named: URL, { options }: Search): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { 'user-agent': 'morselvm' };
  for (const [prefix, given] of Object.entries(options.http?.headers ?? {})) {
    if (isUnderPrefix(url.href, prefix)) Object.assign(headers, given);
  }
  if (url.origin === named.origin && (named.username || named.password)) {
    const user = decodePercents(`${named.username}:${named.password}`);
    headers.authorization = `Basic ${Buffer.from(user).toString('base64')}`;
  }
  return headers;
}

/** Not `fetch`, which would undo a Content-Encoding, after which offsets mean nothing. */
function get(url: URL, headers: OutgoingHttpHeaders, signal: AbortSignal): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).get(url, { headers, signal }, resolve).on('error', reject);
  });
}

function transportFor(named: URL, search: Search): Transport {
  return async (range, signal) => {
    let url = named;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const asked = { ...headersFor(url, named, search), 'accept-encoding': 'identity', ...(range && { range }) };
      const body = await get(url, asked, signal);
      const { statusCode: status = 0, headers } = body;
      if (status === 200 || status === 206 || status === 416) {
        const { 'content-range': contentRange, etag, 'last-modified': lastModified } = headers;
        return { status, contentRange, etag, lastModified, body };
      }
      body.destroy();
      if (!REDIRECTS.has(status) || !headers.location)
        throw refusal(status, http.STATUS_CODES[status], headers['retry-after']);
      url = new URL(headers.location, url);
      if (!/^https?:$/.test(url.protocol)) throw new RequestFailure('it redirects to a URL that is not HTTP', false);
      search.access?.permit(url.href);
    }
    throw new RequestFailure(`it redirects more than ${MOST_REDIRECTS} times`, false);
  };
}

export function httpEntry(location: string, search: Search): Entry {
  const path = shownPath(location);
  search.access?.permit(location);
  if (!URL.canParse(location)) throw unreadable(path, 'it is not a valid URL');
  const transport = transportFor(new URL(location), search);
  return { path, location, open: () => RemoteFile.open({ path, transport, search }) };
}
