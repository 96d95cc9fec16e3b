import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** Serves files on loopback, with ranges. `intercept` may answer first, and then gives true. */
export async function serve(
  files: Record<string, string | Buffer>,
  { ranges = true, validator = 'etag', intercept = undefined } = {},
) {
  const tags = new Map();
  const site = { url: '', files, requests: [], sentBytes: 0 };
  const server = createServer((request, response) => {
    site.requests.push({ url: request.url, headers: request.headers });
    if (intercept?.(request, response, site.requests.length)) return;
    const content = files[new URL(request.url, site.url).pathname.slice(1)];
    if (content === undefined) return void response.writeHead(404).end();
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    if (!tags.has(content)) tags.set(content, `"${createHash('md5').update(bytes).digest('hex')}"`);
    if (validator) response.setHeader(validator, tags.get(content));
    const [, first, last] = (ranges && /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? '')?.map(Number)) || [];
    if (first >= bytes.length) return void response.writeHead(416).end();
    const part = first === undefined ? bytes : bytes.subarray(first, last + 1);
    if (first !== undefined)
      response.writeHead(206, { 'content-range': `bytes ${first}-${first + part.length - 1}/${bytes.length}` });
    site.sentBytes += part.length;
    response.end(part);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  site.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return site;
}

export const redirectTo = (target: () => string) => (request, response) =>
  request.url.startsWith('/moved') && response.writeHead(302, { location: target() }).end();
