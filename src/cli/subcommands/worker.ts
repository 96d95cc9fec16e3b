import { startWorker } from '../../cluster/worker.ts';
import { certificateIn } from '../certificate.ts';
import { UsageError, wholeNumber } from '../usage.ts';
import type { Runner } from './index.ts';

/** Ends the process once its standard input closes or it has been idle so long. Gives what must hear of its load. */
function lease(seconds: number): (queries: number) => void {
  let timer: NodeJS.Timeout | undefined;
  process.stdin.on('end', () => process.exit()).resume();
  return (queries) => {
    clearTimeout(timer);
    if (queries === 0) timer = setTimeout(() => process.exit(), Math.min(seconds * 1000, 2 ** 31 - 1));
  };
}

export const run: Runner = async ({ engine }, _, given) => {
  const token = process.env.MORSELVM_TOKEN;
  if (!token) throw new UsageError('A worker needs the token of its cluster in MORSELVM_TOKEN.');
  const { host = '127.0.0.1', port = '0' } = given;
  const tls = certificateIn(given['tls-cert'], given['tls-key']);
  const address = { host, port: port === '0' ? 0 : wholeNumber('--port', port) };
  const onLoad = given.lease === undefined ? undefined : lease(wholeNumber('--lease', given.lease));
  const { url } = await startWorker(engine, { ...address, token, tls, onLoad }).catch((error) => {
    process.stdin.destroy();
    throw error;
  });
  onLoad?.(0);
  process.stdout.write(`${url}\n`);
};
