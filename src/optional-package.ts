import { MorselError } from './errors.ts';

/** Awaits the import of an optional peer dependency. `subject` starts the sentence of the error. */
export function required<T>(loading: Promise<T>, subject: string, name: string): Promise<T> {
  return loading.catch((error) => {
    if (!String(error?.code).endsWith('MODULE_NOT_FOUND')) throw error;
    throw new MorselError('UNSUPPORTED', `${subject} needs another package. Install it with: npm install ${name}`);
  });
}
