import { cannotWrite } from '../../errors.ts';
import type { RemoteOptions } from '../../sources/files/remote/options.ts';
import { withRetries } from '../../sources/files/remote/requests.ts';
import { connectionFor, explainS3, parseS3 } from '../../sources/files/remote/s3-client.ts';
import type { Destination } from './destination.ts';

/** S3 takes 10,000 parts of at least 5 MB, so later parts are larger. */
const partBytes = (partsSent: number): number => (8 << 20) * (1 + Math.floor(partsSent / 500));
const TIDYING_MS = 5000;

/** Uploads one object in parts. S3 shows it only once the upload is completed, so the old one stays whole until then. */
export async function toS3(url: string, options: RemoteOptions, signal: AbortSignal): Promise<Destination> {
  const { bucket: Bucket, key: Key } = parseS3(url);
  if (Key === '' || Key.endsWith('/')) throw new Error('it is a folder. Name an object.');
  const { sdk, client } = await connectionFor(options);
  const failure = (path: string, reason: string) => cannotWrite(path, new Error(reason));
  const ask = <T>(send: (limits: { abortSignal: AbortSignal }) => Promise<T>) =>
    withRetries(
      url,
      options.http,
      signal,
      (attempt) => send({ abortSignal: attempt.signal }).catch(explainS3),
      failure,
    );
  const parts: { PartNumber: number; ETag: string | undefined }[] = [];
  let upload: { Bucket: string; Key: string; UploadId: string | undefined } | undefined;
  let pending = Buffer.allocUnsafe(partBytes(0));
  let filled = 0;

  async function sendPart() {
    if (!upload) {
      const { UploadId } = await ask((limits) =>
        client.send(new sdk.CreateMultipartUploadCommand({ Bucket, Key }), limits),
      );
      upload = { Bucket, Key, UploadId };
    }
    const part = { ...upload, PartNumber: parts.length + 1, Body: pending.subarray(0, filled) };
    const { ETag } = await ask((limits) => client.send(new sdk.UploadPartCommand(part), limits));
    parts.push({ PartNumber: part.PartNumber, ETag });
    pending = Buffer.allocUnsafe(partBytes(parts.length));
    filled = 0;
  }

  return {
    hasDelivered: false,

    async write(pieces) {
      for (const { bytes } of pieces) {
        for (let done = 0; done < bytes.length; ) {
          if (filled === pending.length) await sendPart();
          const next = bytes.subarray(done, done + pending.length - filled);
          pending.set(next, filled);
          filled += next.length;
          done += next.length;
        }
      }
    },

    async commit() {
      if (!upload) {
        const whole = { Bucket, Key, Body: pending.subarray(0, filled) };
        await ask((limits) => client.send(new sdk.PutObjectCommand(whole), limits));
        return;
      }
      await sendPart();
      const whole = { ...upload, MultipartUpload: { Parts: parts } };
      await ask((limits) => client.send(new sdk.CompleteMultipartUploadCommand(whole), limits));
      upload = undefined;
    },

    async close() {
      if (upload)
        await client.send(new sdk.AbortMultipartUploadCommand(upload), {
          abortSignal: AbortSignal.timeout(TIDYING_MS),
        });
    },
  };
}
