import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { OpenOptions, RemoteModelOptions } from '../../src/index.ts';
import { testDatabase } from '../support/database.ts';

export interface Received {
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  // biome-ignore lint/suspicious/noExplicitAny: it is JSON
  readonly body: any;
  readonly at: number;
  /** The row's text, for a chat about one. */
  readonly text: string;
  isAbandoned: boolean;
}

/** Text is a chat's reply, and an object is a reply as JSON. Undefined leaves the response to the script. */
export type Script = (request: Received, response: ServerResponse, count: number) => unknown;

export const KEY = 'sk-very-secret-0123456789';

export function respond(response: ServerResponse, status: number, body: unknown, headers = {}): undefined {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

/** Labels a text by its first word, says yes to one with "yes" in it, and embeds it as its length and 1. */
export const obliging: Script = ({ body, text }, response) => {
  if (body.input) {
    const data = body.input.map((input: string, index: number) => ({ index, embedding: [input.length, 1] }));
    return respond(response, 200, { data: data.reverse(), usage: { prompt_tokens: data.length } });
  }
  const { label, holds } = body.response_format?.json_schema.schema.properties ?? {};
  if (label) return { label: label.enum.find((one: string) => text.startsWith(one)) ?? label.enum[0] };
  return holds ? { holds: text.includes('yes') } : text.toUpperCase();
};

/** An OpenAI-compatible API on loopback, which stops when the test ends. */
export async function scriptedServer(script: Script = obliging) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const body: Received['body'] = await json(incoming);
    const { content = '' } = body.messages?.find(({ role }) => role === 'user') ?? {};
    const text = content.startsWith('"') ? JSON.parse(content) : content;
    const { url: path, headers } = incoming;
    const request = { path, headers, body, text, at: performance.now(), isAbandoned: false };
    response.on('close', () => Object.assign(request, { isAbandoned: !response.writableEnded }));
    const reply = await script(request, response, requests.push(request));
    if (reply === undefined) return;
    const message = { content: typeof reply === 'string' ? reply : JSON.stringify(reply) };
    const usage = { prompt_tokens: 10, completion_tokens: 2 };
    respond(response, 200, { choices: [{ message, finish_reason: 'stop' }], usage });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests };
}

/** A database whose two models are a scripted server. */
export async function scripted(script?: Script, model: Partial<RemoteModelOptions> = {}, options: OpenOptions = {}) {
  const { url, requests } = await scriptedServer(script);
  const both = { url, model: 'scripted', apiKey: KEY, ...model };
  const db = testDatabase({ ...options, models: { chat: both, embed: both, ...options.models } });
  return { db, url, requests, texts: () => requests.flatMap(({ body, text }) => body.input ?? text).sort() };
}
