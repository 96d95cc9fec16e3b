import type * as Arrow from 'apache-arrow';

export type ArrowLibrary = typeof Arrow;
export type ArrowLoader = () => Promise<ArrowLibrary>;

/** apache-arrow takes longer to load than most queries take to run. */
export const loadArrow: ArrowLoader = () => import('apache-arrow');
