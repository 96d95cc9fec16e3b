// Runs SQL on one engine for the harness.
import { engines } from './engines.mjs';
import { serve } from './protocol.mjs';

const contender = JSON.parse(process.argv[2]);
await serve(await engines[contender.engine](contender));
