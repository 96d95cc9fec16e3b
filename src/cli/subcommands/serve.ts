import { Job } from '../../api/job.ts';
import { everyRowOf, pathOf } from '../../flight/catalog.ts';
import { type ServeOptions, settle } from '../../flight/options.ts';
import { serve } from '../../flight/serve.ts';
import { readSql } from '../arguments.ts';
import { certificateIn } from '../certificate.ts';
import { askedToStop } from '../cleanup.ts';
import { note } from '../terminal.ts';
import { asUsage, wholeNumber } from '../usage.ts';
import type { Runner } from './index.ts';

export const run: Runner = async ({ engine }, _, given, lists) => {
  const count = (name: string) => (given[name] === undefined ? undefined : wholeNumber(`--${name}`, given[name]));
  const options: ServeOptions = {
    host: given.host,
    port: given.port === '0' ? 0 : count('port'),
    tls: certificateIn(given['tls-cert'], given['tls-key']),
    insecure: 'insecure' in given,
    fileAccess: lists['file-access'] ?? false,
    readOnly: 'read-only' in given,
    maxMessageSize: given['max-message-size'],
    maxStatements: count('max-statements'),
    maxQueries: count('max-queries'),
  };
  asUsage(() => settle(options));
  // A mistaken path shows now, and not at a client's first query.
  for (const table of engine.catalog.relations()) await new Job(engine, { text: everyRowOf(pathOf(table)) }).describe();
  if (given.init !== undefined) await new Job(engine, { text: readSql(given.init) }).drain();
  const server = await serve(engine, options);
  const stopping = askedToStop();
  const token = process.env.MORSELVM_TOKEN ? '' : `\nToken: ${server.token}`;
  note(`Serving Arrow Flight SQL at ${server.url}${token}`);
  await stopping;
  note('Waiting for the calls that are running. Another signal ends them.');
  await server.close();
  await engine.close();
};
