import { setTimeout as sleep } from 'node:timers/promises';
import { tableFromArrays, tableFromIPC, tableToIPC } from 'apache-arrow';
import * as fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MorselError } from '../../src/errors.ts';
import { type ClientOptions, FlightClient } from '../../src/flight/client.ts';
import { fromIpc, toIpc } from '../../src/flight/ipc.ts';
import { type Handlers, type ListenOptions, listen } from '../../src/flight/listener.ts';
import { certificate } from './support.ts';

const token = 'the-token';
const table = tableFromArrays({ n: Int32Array.of(1, 2, 3), word: ['a', 'b', 'a'] });
const stream = tableToIPC(table.concat(table), 'stream');
const joined = async (chunks: AsyncIterable<Uint8Array>) => Buffer.concat(await Array.fromAsync(chunks));
const MEGABYTE = { body: [new Uint8Array(1 << 20)] };

async function connect(handlers: Handlers, server: Partial<ListenOptions> = {}, options: ClientOptions = {}) {
  const listener = await listen(handlers, { host: '127.0.0.1', port: 0, token, ...server });
  const client = new FlightClient(listener.url, { token, ...options });
  onTestFinished(async () => {
    client[Symbol.dispose]();
    await listener.close();
  });
  return client;
}

describe('framing', () => {
  it('finds the messages wherever the chunks are cut', async () => {
    const cuts = fc.uniqueArray(fc.nat(stream.length), { maxLength: 40 });
    const property = fc.asyncProperty(cuts, async (places) => {
      const ends = [...places.toSorted((a, b) => a - b), stream.length];
      const chunks = ends.map((end, at) => stream.subarray(ends[at - 1] ?? 0, end));
      expect(await joined(toIpc(fromIpc(chunks)))).toEqual(Buffer.from(stream));
    });
    await fc.assert(property, { seed: 1 });
  });

  it('refuses a stream that is cut off, and a body that is not as long as its header says', async () => {
    await expect(Array.fromAsync(fromIpc([stream.subarray(0, -20)]))).rejects.toThrow('cut off');
    const messages = await Array.fromAsync(fromIpc([stream]));
    await expect(joined(toIpc(messages.map(({ header }) => ({ header }))))).rejects.toThrow('length');
  });
});

describe('the transport', () => {
  it.each(['plain', 'TLS'])('carries Arrow data: %s', async (kind) => {
    const tls = kind === 'TLS' ? certificate() : undefined;
    const client = await connect({ DoGet: () => fromIpc([stream]) }, { tls }, { ca: tls?.cert });
    const received = tableFromIPC(await joined(toIpc(client.call('DoGet', [{}]))));
    expect([...(received.getChild('word') ?? [])].join('')).toBe('abaaba');
  });

  it('does not trust an unknown certificate', async () => {
    const client = await connect({ DoGet: () => [] }, { tls: certificate() });
    await expect(client.ask('DoGet', {})).rejects.toThrow(/self.signed/);
  });

  it('does not accept a trusted certificate of another address', async () => {
    const tls = certificate();
    const client = await connect({ DoGet: () => [] }, { tls, host: '127.0.0.2' }, { ca: tls.cert });
    await expect(client.ask('DoGet', {})).rejects.toThrow('127.0.0.2 is not in the cert');
  });

  it.each([undefined, 'the-toke', 'the-token2'])('calls no handler for the token %s', async (given) => {
    const DoGet = vi.fn(() => []);
    const client = await connect({ DoGet }, {}, { token: given });
    await expect(client.ask('DoGet', {})).rejects.toMatchObject({ code: 'PERMISSION' });
    expect(DoGet).not.toHaveBeenCalled();
  });

  it('keeps the code of an error that follows data, however long its message', async () => {
    const client = await connect({
      *DoGet() {
        yield MEGABYTE;
        throw new MorselError('OVERFLOW', `\ud800${'é'.repeat(100_000)}`);
      },
    });
    await expect(Array.fromAsync(client.call('DoGet', [{}]))).rejects.toMatchObject({ code: 'OVERFLOW' });
  });

  it('holds the server back for a slow reader, and stops it when the reader leaves', async () => {
    let sent = 0;
    let hasEnded = false;
    const client = await connect({
      *DoGet() {
        try {
          for (; ; sent++) yield MEGABYTE;
        } finally {
          hasEnded = true;
        }
      },
    });
    const responses = client.call('DoGet', [{}]);
    await responses.next();
    await sleep(300);
    expect(sent).toBeLessThan(16);
    await responses.return();
    await vi.waitFor(() => expect(hasEnded).toBe(true), 10_000);
  });

  it('refuses a message over the bound', async () => {
    const DoPut: Handlers['DoPut'] = async function* (upload) {
      await Array.fromAsync(upload);
      yield {};
    };
    const client = await connect({ DoPut }, { maxMessageBytes: 1000 });
    await expect(client.ask('DoPut', MEGABYTE)).rejects.toMatchObject({ detail: { status: 'RESOURCE_EXHAUSTED' } });
  });

  it.each([0, 50])('never takes an upload that failed after %i ms for a whole one', async (pause) => {
    const outcomes: string[] = [];
    const client = await connect({
      async *DoPut(upload) {
        outcomes.push(await Array.fromAsync(upload).then(() => 'whole', String));
        yield {};
      },
    });
    async function* failing() {
      yield MEGABYTE;
      if (pause) await sleep(pause);
      throw new Error('no more');
    }
    await expect(Array.fromAsync(client.call('DoPut', failing()))).rejects.toThrow('no more');
    await vi.waitFor(() => expect(outcomes).toEqual(['MorselError: The client has left.']), 10_000);
  });

  it('says that a port is taken', async () => {
    const first = await listen({}, { host: '127.0.0.1', port: 0, token });
    onTestFinished(() => first.close());
    await expect(listen({}, { host: '127.0.0.1', port: first.port, token })).rejects.toThrow('address already in use');
  });
});
