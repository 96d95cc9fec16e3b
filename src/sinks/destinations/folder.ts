import { existsSync, lstatSync, readdirSync, renameSync, type Stats } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileNameOf, folderPrefix, foldersOf, type Partitioning } from '../partitions.ts';
import { type Destination, type Piece, type Workshop, writeAll } from './destination.ts';
import { keepScratch, removeScratch, scratchIn } from './scratch.ts';

/** No file stays open between writes, so these are all the descriptors that any number of partitions needs. */
const FILES_AT_ONCE = 8;

/** What readers take as data. They skip the likes of `.git` and `_SUCCESS`, which a write leaves alone. */
const dataIn = (folder: string): string[] =>
  readdirSync(folder).filter((name) => !name.startsWith('.') && (!name.startsWith('_') || name.includes('=')));

/** Fails unless the rule allows what the folder holds. */
function checkFolder(folder: string, { rule, names }: Partitioning): void {
  const entries = dataIn(folder);
  if (entries.length > 0 && !rule) {
    throw new Error('the folder is not empty. Add OVERWRITE to replace its partitions, or APPEND to add to them.');
  }
  const stranger = entries.find((name) =>
    rule === 'overwrite'
      ? !name.includes('=') || !lstatSync(join(folder, name)).isDirectory()
      : !name.startsWith(folderPrefix(names[0])),
  );
  if (stranger)
    throw new Error(`the folder holds '${stranger}', which is no such partition. Move it, or write elsewhere.`);
}

/** Renames that can be taken back together. They are synchronous, so that no query of this thread sees only some. */
class Moves {
  private readonly done: (readonly [from: string, to: string])[] = [];

  move(from: string, to: string): void {
    renameSync(from, to);
    this.done.push([from, to]);
  }

  /** Gets something out of the way, into a folder that is deleted later. */
  retire(path: string, folder: string): void {
    this.move(path, join(folder, String(this.done.length)));
  }

  undo(): void {
    for (const [from, to] of this.done.toReversed()) renameSync(to, from);
  }
}

/** Partitions are written to a hidden folder, and moved into place once all of them are whole. */
class PartitionFolder implements Destination {
  readonly hasDelivered = false;
  private readonly scratch: string;
  private readonly path: string;
  private readonly partitioning: Partitioning;
  private readonly fileName: string;
  private readonly begun = new Set<string>();
  private readonly fresh: string;
  private readonly retired: string;

  constructor(path: string, exists: boolean, partitioning: Partitioning, extension: string) {
    this.path = path;
    this.partitioning = partitioning;
    this.fileName = fileNameOf(partitioning, extension);
    // A folder that exists may be a mount point, or the only place that can be written.
    this.scratch = scratchIn(exists ? path : dirname(path));
    this.fresh = join(this.scratch, 'new');
    this.retired = join(this.scratch, 'old');
  }

  async begin(): Promise<void> {
    for (const folder of [this.scratch, this.fresh, this.retired]) await mkdir(folder);
  }

  get workshop(): Workshop {
    return { path: this.scratch, adopt: (folder) => this.adopt(folder, this.fresh, 0) };
  }

  private adopt(from: string, to: string, depth: number): void {
    for (const name of readdirSync(from)) {
      const [source, target] = [join(from, name), join(to, name)];
      if (!existsSync(target)) renameSync(source, target);
      else if (depth + 1 < this.partitioning.names.length) this.adopt(source, target, depth + 1);
      else throw new Error(`two partitions would both be in the folder '${name}'.`);
    }
  }

  async write(pieces: readonly Piece[]): Promise<void> {
    const byKey = new Map<string, Piece[]>();
    for (const piece of pieces) (byKey.get(piece.key) ?? byKey.set(piece.key, []).get(piece.key))?.push(piece);
    const queue = byKey.entries();
    const work = async () => {
      for (const [key, own] of queue) await this.append(key, own);
    };
    // Nothing may still be writing when a failure has the folder removed.
    const results = await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async append(key: string, pieces: readonly Piece[]): Promise<void> {
    const folder = join(this.fresh, ...foldersOf(this.partitioning, key));
    const isNew = !this.begun.has(key);
    this.begun.add(key);
    if (isNew) await mkdir(folder, { recursive: true });
    // Where names ignore case, two partitions may meet in one file. That must fail.
    const file = await open(join(folder, this.fileName), isNew ? 'wx' : 'a');
    await writeAll(file, pieces).finally(() => file.close());
  }

  async commit(): Promise<void> {
    if (!existsSync(this.path)) return renameSync(this.fresh, this.path);
    checkFolder(this.path, this.partitioning);
    const moves = new Moves();
    try {
      if (this.partitioning.rule === 'overwrite') {
        for (const name of dataIn(this.path)) moves.retire(join(this.path, name), this.retired);
      }
      this.merge(this.fresh, this.path, 0, moves);
    } catch (error) {
      this.undo(moves);
      throw error;
    }
  }

  private merge(from: string, to: string, depth: number, moves: Moves): void {
    const { names } = this.partitioning;
    const isLeaf = depth === names.length;
    const stranger = dataIn(to).find((name) =>
      isLeaf ? lstatSync(join(to, name)).isDirectory() : !name.startsWith(folderPrefix(names[depth])),
    );
    if (stranger) throw new Error(`'${join(to, stranger)}' was partitioned by other columns.`);
    for (const name of readdirSync(from)) {
      const [source, target] = [join(from, name), join(to, name)];
      const old = lstatSync(target, { throwIfNoEntry: false });
      if (old && !isLeaf) {
        if (!old.isDirectory()) throw new Error(`'${target}' is not a folder.`);
        this.merge(source, target, depth + 1, moves);
        continue;
      }
      if (old) moves.retire(target, this.retired);
      moves.move(source, target);
    }
  }

  private undo(moves: Moves): void {
    try {
      moves.undo();
    } catch (cause) {
      keepScratch(this.scratch);
      throw new Error(`the old files could not be put back, and are in '${this.retired}'.`, { cause });
    }
  }

  close(): Promise<void> {
    return removeScratch(this.scratch);
  }
}

export async function toFolder(
  path: string,
  old: Stats | undefined,
  partitioning: Partitioning,
  extension: string,
): Promise<Destination> {
  if (old && !old.isDirectory()) throw new Error('PARTITION_BY writes a folder, and this is not one.');
  if (old) checkFolder(path, partitioning);
  const folder = new PartitionFolder(path, old !== undefined, partitioning, extension);
  await folder.begin().catch(async (error) => {
    await folder.close();
    throw error;
  });
  return folder;
}
