// Loaded before all else by `npm run test:sanitized`, so that the package needs no way to name another addon.
const { dlopen } = process;
process.dlopen = (module, path, ...flags) =>
  dlopen(module, path.replace(/build\/Release\/morselvm\.node$/, 'build/sanitized/Release/morselvm.node'), ...flags);
