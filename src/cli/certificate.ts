import { readFileSync } from 'node:fs';
import type { Certificate } from '../flight/listener.ts';
import { asUsage, UsageError } from './usage.ts';

export function certificateIn(cert: string | undefined, key: string | undefined): Certificate | undefined {
  if (cert === undefined && key === undefined) return undefined;
  if (cert === undefined || key === undefined) throw new UsageError('--tls-cert and --tls-key go together.');
  return asUsage(() => ({ cert: readFileSync(cert), key: readFileSync(key) }));
}
