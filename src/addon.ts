import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { MorselError } from './errors.ts';

const WAY_OUT = 'or build it for this machine, as docs/install.md in the package describes.';

/** Loads the addon: that of a checkout's build, else the one packed with this package, else its platform's package. */
export function loadAddon(): unknown {
  const require = createRequire(import.meta.url);
  const platform = `${process.platform}-${process.arch}`;
  // This file and the bundles both lie one folder below the package's root.
  const own = ['../build/Release', `../prebuilds/${platform}`].find((folder) =>
    existsSync(new URL(`${folder}/morselvm.node`, import.meta.url)),
  );
  try {
    return require(`${own ?? `morselvm-${platform}`}/morselvm.node`);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const { optionalDependencies = {} } = require('../package.json');
    const advice =
      code !== 'MODULE_NOT_FOUND'
        ? `cannot load its addon (${message}). On Linux it needs glibc 2.36 or newer. Use such a system,`
        : `morselvm-${platform}` in optionalDependencies
          ? `lacks its package morselvm-${platform}. Run npm install --include=optional on this machine,`
          : `has no prebuilt addon for ${platform} here. Use Linux or macOS (on Windows, WSL) with a package made for it,`;
    throw new MorselError('UNSUPPORTED', `morselvm ${advice} ${WAY_OUT}`, { cause });
  }
}
