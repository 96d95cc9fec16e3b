import type * as Arrow from 'apache-arrow';

export type ArrowLibrary = typeof Arrow;
export type ArrowLoader = () => Promise<ArrowLibrary>;

/** apache-arrow takes longer to load than most queries take to run. In the CommonJS bundle this is a `require`. */
export const loadArrow: ArrowLoader = () => import('apache-arrow');
