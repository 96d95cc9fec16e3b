import type { IncomingMessage } from 'node:http';
import { unreadable } from '../failures.ts';
import { formatByExtension } from '../formats.ts';
import { Glob } from '../glob.ts';
import { dataFiles, folderPattern, globPattern, hasWildcard, type Pattern } from '../patterns.ts';
import type { Entry, Search } from '../storage.ts';
import { type Identity, RemoteFile } from './file.ts';
import { type Transport, withRetries } from './requests.ts';
import { connectionFor, explainS3, parseS3, statusOf } from './s3-client.ts';

export function entryOf(path: string, search: Search, listed?: Identity): Entry {
  const [, , bucket, ...steps] = path.split('/');
  const transport: Transport = async (range, abortSignal) => {
    const { sdk, client } = await connectionFor(search.options);
    try {
      const command = new sdk.GetObjectCommand({ Bucket: bucket, Key: steps.join('/'), Range: range });
      const { ContentRange: contentRange, ETag: etag, Body } = await client.send(command, { abortSignal });
      return {
        status: contentRange ? 206 : 200,
        contentRange,
        etag,
        lastModified: undefined,
        body: Body as IncomingMessage,
      };
    } catch (error) {
      if (statusOf(error) !== 416) explainS3(error);
      return { status: 416, contentRange: undefined, etag: undefined, lastModified: undefined, body: undefined };
    }
  };
  const remote = { path, transport, search, hasTrueEtag: true };
  return { path, location: path, open: () => (listed ? new RemoteFile(remote, listed) : RemoteFile.open(remote)) };
}

/** The objects that match, by their keys from the pattern's base on. */
async function findObjects({ path, base, glob }: Pattern, { options, signal }: Search): Promise<Map<string, Identity>> {
  const { sdk, client } = await connectionFor(options);
  const { bucket, key: folder } = parseS3(base);
  const matcher = Glob.of(glob);
  const request = {
    Bucket: bucket,
    Prefix: folder + glob.split(/[*?[{\\]/, 1)[0],
    Delimiter: /\/|\*\*/.test(glob) ? undefined : '/',
  };
  const found = new Map<string, Identity>();
  let token: string | undefined;
  do {
    const command = new sdk.ListObjectsV2Command({ ...request, ContinuationToken: token });
    const page = await withRetries(path, options.http, signal, (attempt) =>
      client.send(command, { abortSignal: attempt.signal }).catch(explainS3),
    );
    for (const { Key: key = '', Size: size = 0, ETag: etag } of page.Contents ?? []) {
      const name = key.slice(folder.length);
      if (name && !name.endsWith('/') && matcher.matchesPath(name))
        found.set(name, { size, etag, lastModified: undefined });
    }
    if (page.IsTruncated && (page.NextContinuationToken ?? token) === token)
      throw unreadable(path, 'the listing breaks off');
    token = page.IsTruncated ? page.NextContinuationToken : undefined;
  } while (token);
  return found;
}

export async function listS3(path: string, search: Search): Promise<Entry[]> {
  const { key } = parseS3(path);
  const glob = hasWildcard(key) ? globPattern(path) : undefined;
  search.access?.permit(glob?.base ?? path);
  const isFolder = key === '' || key.endsWith('/');
  if (!glob && !isFolder && formatByExtension(key)) return [entryOf(path, search)];

  const pattern = glob ?? folderPattern(path);
  // A key with no telling name may be an object or a folder, and reading an object needs no right to list.
  const mayBeObject = !glob && !isFolder;
  const found = await findObjects(pattern, search).catch((error) => {
    if (mayBeObject && /answered 403/.test(error.message)) return new Map<string, Identity>();
    throw error;
  });
  if (mayBeObject && found.size === 0) return [entryOf(path, search)];
  return dataFiles(pattern, [...found.keys()], search.format).map((name) => {
    search.access?.permit(pattern.base + name, path);
    return entryOf(pattern.base + name, search, found.get(name));
  });
}
