import type * as S3 from '@aws-sdk/client-s3';
import { required } from '../../../optional-package.ts';
import { unreadable } from '../failures.ts';
import { shownPath } from '../urls.ts';
import type { RemoteOptions, S3Options } from './options.ts';
import { RequestFailure, refusal } from './requests.ts';

export interface Connection {
  readonly sdk: typeof S3;
  readonly client: S3.S3Client;
}

const connections = new WeakMap<RemoteOptions, Promise<Connection>>();

async function connect({ endpoint, region, credentials, forcePathStyle }: S3Options = {}): Promise<Connection> {
  const sdk = await required(import('@aws-sdk/client-s3'), 'S3', '@aws-sdk/client-s3');
  const unsigned = {
    credentials: { accessKeyId: '', secretAccessKey: '' },
    signer: { sign: async <T>(request: T) => request },
  };
  const client = new sdk.S3Client({
    ...(endpoint && { endpoint }),
    ...(region && { region }),
    // The SDK writes on the object that it is given.
    ...(credentials === 'anonymous'
      ? unsigned
      : credentials && { credentials: typeof credentials === 'function' ? credentials : { ...credentials } }),
    forcePathStyle: forcePathStyle ?? endpoint !== undefined,
    followRegionRedirects: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // `withRetries` also covers a body that breaks off, which the SDK does not.
    maxAttempts: 1,
  });
  return { sdk, client };
}

/** One client serves a database. */
export function connectionFor(options: RemoteOptions): Promise<Connection> {
  if (!connections.has(options)) connections.set(options, connect(options.s3));
  return connections.get(options) as Promise<Connection>;
}

/** A key is taken as it is written, with no percent escapes. */
export function parseS3(url: string): { bucket: string; key: string } {
  const [, bucket, key = ''] = /^s3a?:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url) ?? [];
  if (bucket && shownPath(url) === url) return { bucket, key };
  throw unreadable(shownPath(url), 'write s3://bucket/key, and give credentials in the option s3 of open()');
}

export const statusOf = (error: unknown): number | undefined =>
  (error as S3.S3ServiceException).$metadata?.httpStatusCode;

/** The SDK's messages may quote a key or a signature, so only the error's name is kept. */
export function explainS3(error: unknown): never {
  const { name, message } = error as Error;
  const status = statusOf(error) ?? 0;
  if (status >= 300) throw refusal(status, /^\w+$/.test(name) ? name : undefined);
  if (name === 'CredentialsProviderError') {
    throw new RequestFailure("there are no AWS credentials. Give s3.credentials to open(), or 'anonymous'", false);
  }
  if (message === 'Region is missing')
    throw new RequestFailure('there is no AWS region. Give s3.region to open()', false);
  throw error;
}
