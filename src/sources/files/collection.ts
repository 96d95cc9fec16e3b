import { foldName, sameName } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import type { MorselError } from '../../errors.ts';
import type { FileFormat, FileHandle, FileTable } from './format.ts';
import { type Member, Opener } from './opener.ts';
import type { SetOptions } from './options.ts';
import { Schema } from './schema.ts';
import type { Entry, Lister, StoredFile, Traffic } from './storage.ts';

/** What is remembered of a file from one query to the next. */
interface Memo extends Pick<StoredFile, 'path' | 'version' | 'isSettled' | 'isRepeatable'> {
  readonly table: FileTable;
  /** What values called for in this version of the file, to be done again if it is opened again. */
  readonly widenings: ((table: FileTable) => FileTable)[];
  /** The blank columns that this version has been searched for, by folded name. */
  readonly searched: Set<string>;
}

type FormatChooser = (path: string, open: () => Promise<FileHandle>) => Promise<FileFormat>;

/** What is known of the files that one request stands for. */
export class FileCollection {
  readonly request: FileRequest;
  readonly options: SetOptions;
  /** Set once other processes have proved unable to read the files as this one does. */
  staysLocal = false;
  /** Grows whenever a column widens. */
  generation = 0;
  readonly lessons = new Map<string, number>();
  private readonly chooseFormat: FormatChooser;
  private readonly lister: Lister;
  private readonly memos = new Map<string, Memo>();
  /** Files that did not fit a schema made without them, by location. */
  private readonly witnesses = new Set<string>();

  constructor(request: FileRequest, options: SetOptions, lister: Lister, chooseFormat: FormatChooser) {
    this.request = request;
    this.options = options;
    this.lister = lister;
    this.chooseFormat = chooseFormat;
  }

  async survey(signal: AbortSignal, folder: string | undefined): Promise<Survey> {
    const traffic = { bytes: 0, keptBytes: 0 };
    const entries = [...(await this.lister({ signal, traffic, folder }))];
    this.forgetAllBut(entries);
    let first: StoredFile | undefined;
    const openFirst = async () => {
      first = await entries[0].open();
      return first;
    };
    const format = await this.chooseFormat(entries[0].path, openFirst).finally(() => first?.rest?.());
    const opener = new Opener(this.examine.bind(this), entries, format, signal, first);
    const unionByName = this.options.unionByName ?? format.omitsColumns ?? false;
    const indexes = [...entries.keys()];
    const deciding = unionByName ? indexes : indexes.filter((at) => this.witnesses.has(entries[at].location));
    const example = await opener.firstWithColumns();
    const schemaOf = (members: readonly Member[]) => {
      const unite = entries.length > 1 ? format.unite?.(members.map(({ table }) => table)) : undefined;
      return new Schema(members, unionByName, this.options.textColumns, unite);
    };
    const schema = await opener
      .openAll(deciding)
      .then((others) => schemaOf([example, ...others]))
      .catch((error) => {
        // A file that fits no schema must not fail later queries, which may prune it.
        this.witnesses.clear();
        throw error;
      });
    return {
      entries,
      format,
      schema,
      example,
      signal,
      traffic,
      lessons: this.lessons,
      openAll: (wanted) => opener.openAll(wanted),
      forget: () => opener.forget(),
    };
  }

  /** Has later schemas take these files into account. */
  heed(members: readonly Member[]): void {
    for (const { location } of members) this.witnesses.add(location);
  }

  /** Whether a query can start again. A pipe can be read only once, unless it is short. */
  get isRepeatable(): boolean {
    return [...this.memos.values()].every((memo) => memo.isRepeatable);
  }

  knows(path: string): boolean {
    return [...this.memos.values()].some((memo) => memo.path === path);
  }

  /** Whether the error called for a wider column in its file, which `schema` was reading. */
  widen(schema: Schema, error: MorselError): boolean {
    const widening = (table: FileTable) => schema.fit(table)?.table.widen?.(error) ?? table;
    // URLs that differ only in their queries have one path.
    return this.memos
      .entries()
      .some(([location, memo]) => memo.path === error.detail.file && this.revise(location, memo, widening));
  }

  /** Whether the file has a column of this name that is blank so far, and may have values past its sample. */
  mayHideValues({ location, table }: Member, name: string): boolean {
    const memo = this.memos.get(location);
    if (!table.learn || table.isSampledWhole || !memo?.isRepeatable || memo.searched.has(foldName(name))) return false;
    return table.columns.some((column) => column.isBlank && sameName(column.name, name));
  }

  /** Takes the values that a search of these files found, by column. Gives whether a type changed. */
  learn(members: readonly Member[], found: ReadonlyMap<string, readonly string[]>): boolean {
    const learning = (table: FileTable) => {
      const values = table.columns.flatMap(({ name, isBlank }, position) => {
        const own = isBlank ? found.get(foldName(name)) : undefined;
        return own?.length ? [[position, own] as const] : [];
      });
      return (values.length > 0 && table.learn?.(new Map(values))) || table;
    };
    const { generation } = this;
    for (const { location, file } of members) {
      const memo = this.memos.get(location);
      if (memo?.version !== file.version) continue;
      for (const name of found.keys()) memo.searched.add(name);
      this.revise(location, memo, learning);
    }
    return this.generation > generation;
  }

  private revise(location: string, memo: Memo, widening: (table: FileTable) => FileTable): boolean {
    const table = widening(memo.table);
    if (table === memo.table) return false;
    this.memos.set(location, { ...memo, table, widenings: [...memo.widenings, widening] });
    this.witnesses.add(location);
    this.generation++;
    return true;
  }

  private async examine(
    location: string,
    file: StoredFile,
    format: FileFormat,
    sibling?: FileTable,
  ): Promise<FileTable> {
    const { path, version, isSettled } = file;
    const earlier = this.memos.get(location);
    if (earlier?.version === version && earlier.isSettled) {
      await file.warmUp?.();
      return earlier.table;
    }
    if (!format.streams) await file.drain?.();
    const found = await format.open(file, this.options.format, sibling).finally(() => file.rest?.());
    const known = this.memos.get(location);
    const { widenings = [], searched = new Set<string>() } = known?.version === version ? known : {};
    const table = widenings.reduce((narrow, widen) => widen(narrow), found);
    this.memos.set(location, { path, version, isSettled, isRepeatable: file.isRepeatable, table, widenings, searched });
    return table;
  }

  private forgetAllBut(entries: readonly Entry[]): void {
    if (this.memos.size <= entries.length) return;
    const listed = new Set(entries.map(({ location }) => location));
    for (const location of this.memos.keys()) {
      if (listed.has(location)) continue;
      this.memos.delete(location);
      this.witnesses.delete(location);
    }
  }
}

/** The files of a request as one query finds them. */
export interface Survey {
  readonly entries: readonly Entry[];
  readonly format: FileFormat;
  readonly schema: Schema;
  /** The first file that has columns. */
  readonly example: Member;
  readonly lessons: Map<string, number>;
  /** Aborted once that query is over. */
  readonly signal: AbortSignal;
  readonly traffic: Traffic;
  /** The files at these places in `entries`, without those that have no columns. */
  openAll(indexes: readonly number[]): Promise<Member[]>;
  /** Lets go of the files, and empties `entries`. */
  forget(): void;
}
