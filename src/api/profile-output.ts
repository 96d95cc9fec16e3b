import { writeFileSync } from 'node:fs';
import { cannotWrite } from '../errors.ts';
import { type Profile, profileAsJson } from '../profile/profile.ts';
import { printProfile } from '../profile/text.ts';
import type { Engine } from './engine.ts';

/** Where `enable_profiling` and `profiling_output` send profiles. It fails before a statement runs, not after. */
export function profileOutput({ settings, access }: Engine): ((profile: Profile) => void) | undefined {
  const { enableProfiling, profilingOutput } = settings.values;
  if (enableProfiling === 'off') return undefined;
  const print = (profile: Profile) =>
    enableProfiling === 'json' ? profileAsJson(profile) : `${printProfile(profile)}\n`;
  if (profilingOutput === '') return (profile) => process.stderr.write(print(profile));
  const path = access.permit(profilingOutput);
  const write = (text: string, flag: 'a' | 'w') => {
    try {
      writeFileSync(path, text, { flag });
    } catch (error) {
      throw cannotWrite(profilingOutput, error);
    }
  };
  write('', 'a');
  return (profile) => write(print(profile), 'w');
}
