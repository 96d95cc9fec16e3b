import type { RunContext, Spec } from '../../bytecode/program.ts';
import type { FileHandle } from './format.ts';
import type { FormatName } from './formats.ts';
import type { RemoteOptions } from './remote/options.ts';

/** A file as one query found it. */
export interface StoredFile extends FileHandle {
  /** Whether an equal version will prove equal bytes. Just after a write it does not, because clocks are coarse. */
  readonly isSettled: boolean;
  /** Where it is known: any write that comes this long after the file was opened gives it another version. */
  readonly settlingMs?: number;
  /** False for a pipe that is too long to keep. */
  readonly isRepeatable: boolean;
  /** Says that the file is going to be scanned. */
  warmUp?(): Promise<void>;
  /** Ends a spell of reads. More may follow. */
  rest?(): void;
  /** Lends what `Origin` in native/formats/input_origin.h needs. */
  lend<T>(run: RunContext, use: (origin: Spec) => T): T;
}

/** A file that a query names, not yet touched. */
export interface Entry {
  /** For messages and the `filename` column. It holds no credentials. */
  readonly path: string;
  /** Tells the file from every other. It may hold credentials. */
  readonly location: string;
  open(): StoredFile | Promise<StoredFile>;
}

/** What one look at a request's files has fetched from servers. */
export interface Traffic {
  bytes: number;
  /** How much of it is held in memory. */
  keptBytes: number;
}

/** The files that a request stands for now, in order. There is at least one. */
export type Lister = (look: Pick<Search, 'signal' | 'traffic' | 'folder'>) => Promise<readonly Entry[]>;

/** What SQL may touch. */
export interface Access {
  /** The path or URL to open in the place of this one. Fails with PERMISSION, whether or not the file exists. */
  permit(path: string, shown?: string): string;
}

/** What a database says about reaching files. */
export interface Surroundings {
  /** Undefined where all may be touched. */
  readonly access: Access | undefined;
  readonly options: RemoteOptions;
}

/** One look for the files of a request. */
export interface Search extends Surroundings {
  readonly format: FormatName | undefined;
  /** Aborted once the query is over. */
  readonly signal: AbortSignal;
  readonly traffic: Traffic;
  /** Where relative paths start, if not in the folder that the process is in. */
  readonly folder: string | undefined;
}
