import { MorselError } from '../errors.ts';
import type { FileSource } from '../sources/files/source.ts';
import type { TableSource } from '../sources/table-source.ts';
import { sameFields } from '../types/sql-type.ts';
import type { Change } from '../views/change.ts';
import type { FileInput, MaterializedView } from '../views/view.ts';
import type { Activity } from './activity.ts';

/** The files that one source of a view stands for now. */
export interface OpenedInput {
  readonly source: TableSource;
  readonly file: FileSource;
  /** Against the files that the view holds. */
  readonly change: Change;
  /** Notes that the view holds these now. */
  remember(): void;
}

function changeOf(file: FileSource, held: FileInput['held'], found: FileInput['held']): Change {
  const [before, after] = [file.only(new Set(held.keys())), file.only(new Set(found.keys()))];
  const areKept = held.entries().every(([location, version]) => version && found.get(location) === version);
  if (!areKept) return { extent: 'unknown', before, after };
  const arrived = new Set(found.keys()).difference(held);
  return arrived.size > 0
    ? { extent: 'rows', before, after, added: file.only(arrived) }
    : { extent: 'none', before, after };
}

/** Versions are noted before the files are read, so a file that changes in between counts as changed the next time. */
export async function lookAtFiles(
  activity: Activity,
  view: MaterializedView,
  open: (source: TableSource, input: FileInput) => FileSource | Promise<FileSource>,
): Promise<OpenedInput[]> {
  const opened: OpenedInput[] = [];
  for (const [source, input] of view.files) {
    const file = await open(source, input);
    if (!file.isRepeatable) {
      const problem = 'A materialized view cannot read a pipe or a Flight server';
      throw new MorselError('UNSUPPORTED', `${problem}. Copy it into a table first.`);
    }
    if (!sameFields(file.columns, source.columns)) {
      const problem = `The columns of ${file.description} are not those that the view was made for`;
      throw new MorselError('BIND', `${problem}. Make it again with CREATE OR REPLACE MATERIALIZED VIEW.`);
    }
    file.mayRestart = () => true;
    const found = await activity.until(file.versions());
    const remember = () => {
      input.held = found;
    };
    opened.push({ source, file, change: changeOf(file, input.held, found), remember });
  }
  return opened;
}
