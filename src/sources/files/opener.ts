import { pacer } from '../../vm/time-slice.ts';
import type { FileFormat, FilePart, FileTable } from './format.ts';
import type { Described } from './schema.ts';
import type { Entry, StoredFile } from './storage.ts';

/** A file and what its format found in it. */
export interface Member extends Described {
  /** Its place in the listing. */
  readonly index: number;
  readonly location: string;
  readonly file: StoredFile;
  /** Set where only some of it is to be read. */
  readonly part?: FilePart | undefined;
}

type Examine = (location: string, file: StoredFile, format: FileFormat, sibling?: FileTable) => Promise<FileTable>;

/** So many files are examined on their own. Later ones may lean on the first. */
const FILES_EXAMINED_ALONE = 32;
const OPENED_AT_ONCE = 32;

/** Opens each file of a listing at most once, a few at a time. */
export class Opener {
  private readonly examine: Examine;
  private readonly entries: Entry[];
  private readonly format: FileFormat;
  private readonly signal: AbortSignal;
  private readonly first: StoredFile | undefined;
  private readonly members: Promise<Member>[] = [];
  private example: Member | undefined;
  private openedCount = 0;

  constructor(examine: Examine, entries: Entry[], format: FileFormat, signal: AbortSignal, first?: StoredFile) {
    this.examine = examine;
    this.entries = entries;
    this.format = format;
    this.signal = signal;
    this.first = first;
  }

  async firstWithColumns(): Promise<Member> {
    for (let index = 0; index < this.entries.length && !this.example; index++)
      [this.example] = await this.openAll([index]);
    return this.example ?? this.members[0];
  }

  async openAll(indexes: readonly number[]): Promise<Member[]> {
    const members: Member[] = [];
    let next = 0;
    const pace = pacer();
    const work = async () => {
      while (next < indexes.length) {
        const at = next++;
        this.members[indexes[at]] ??= this.open(indexes[at]);
        members[at] = await this.members[indexes[at]].catch((error) => {
          next = indexes.length;
          throw error;
        });
        if (indexes.length === 1) return;
        await pace();
        this.signal.throwIfAborted();
      }
    };
    await Promise.all(indexes.slice(0, OPENED_AT_ONCE).map(work));
    const isAlone = this.entries.length === 1;
    return members.filter(({ file, table }) => table.columns.length > 0 && (file.size > 0 || isAlone));
  }

  forget(): void {
    this.entries.length = 0;
    this.members.length = 0;
  }

  private async open(index: number): Promise<Member> {
    const { path, location, open } = this.entries[index];
    const sibling = ++this.openedCount > FILES_EXAMINED_ALONE ? this.example?.table : undefined;
    const file = (index === 0 && this.first) || (await open());
    return { index, path, location, file, table: await this.examine(location, file, this.format, sibling) };
  }
}
