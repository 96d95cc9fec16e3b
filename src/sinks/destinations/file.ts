import { constants, type Stats } from 'node:fs';
import { access, type FileHandle, open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Destination, writeAll } from './destination.ts';
import { keepScratch, removeScratch, scratchIn } from './scratch.ts';

const PERMISSIONS = 0o777;
const OWNER_ONLY = 0o600;
const GROUP = 0o070;

/** Only some users may give a file away. Where its group cannot be kept, no other group gets the old one's rights. */
async function inherit(file: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  await file
    .chown(uid, gid)
    .catch(() => file.chown(-1, gid))
    .catch(() => undefined);
  const own = await file.stat();
  const wanted = mode & (own.gid === gid ? PERMISSIONS : PERMISSIONS & ~GROUP);
  if ((own.mode & PERMISSIONS) !== wanted) await file.chmod(wanted);
}

/** Writes beside the path, and then renames: a reader has the old file or the new one, and never a part. */
export async function replacingFile(path: string, old: Stats | undefined): Promise<Destination> {
  if (old) await access(path, constants.W_OK);
  const scratch = scratchIn(dirname(path));
  const file = await open(scratch, 'wx', old ? OWNER_ONLY : undefined).catch((error) => {
    keepScratch(scratch);
    throw error;
  });
  return {
    hasDelivered: false,
    write: (pieces) => writeAll(file, pieces),
    async commit() {
      if (old) await inherit(file, old);
      await file.close();
      await rename(scratch, path);
      keepScratch(scratch);
    },
    close: () => file.close().finally(() => removeScratch(scratch)),
  };
}
