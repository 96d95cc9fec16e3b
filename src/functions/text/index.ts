import type { ScalarEntry } from '../define.ts';
import { building } from './building.ts';
import { encodings } from './encodings.ts';
import { matching } from './matching.ts';
import { pieces } from './pieces.ts';
import { regex } from './regex.ts';

export const textFunctions: readonly ScalarEntry[] = [...pieces, ...building, ...matching, ...regex, ...encodings];
