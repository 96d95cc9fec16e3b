import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Database, OpenOptions } from '../../src/index.ts';
import type { RayCluster } from './ray.ts';

/** The bundle, whose types exist only after a build. */
const PACKAGE: string = 'morselvm';

/** A database with a table for each Parquet file in the folder. */
export async function openOver(folder: string | undefined, options: OpenOptions = {}): Promise<Database> {
  const { open }: { open(options: OpenOptions): Database } = await import(PACKAGE);
  const db = open(options);
  for (const file of folder ? readdirSync(folder) : [])
    await db.register(basename(file, '.parquet'), join(folder ?? '', file));
  return db;
}

export const onRay = ({ url, token, tempDirectory }: RayCluster): OpenOptions => ({
  cluster: { ray: url, token, tempDirectory },
});
