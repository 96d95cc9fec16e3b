import { inspect } from 'node:util';
import type { AskOptions, LocalModelOptions, ModelsOptions, RemoteModelOptions } from '../ai/options.ts';
import { parseByteSize } from '../catalog/settings.ts';
import type { ClusterOptions, RayOptions, WorkerAddresses } from '../cluster/options.ts';
import { MorselError } from '../errors.ts';
import type { FlightCredentials, FlightOptions, HttpOptions, S3Options } from '../sources/files/remote/options.ts';
import { isFlight } from '../sources/files/urls.ts';
import { suggestion } from '../suggestion.ts';
import type { ValueOptions } from '../types/js-value.ts';
import type { TierSetting } from '../vm/tiering.ts';
import type { WarningListener } from '../warnings.ts';
import type { ProgressListener } from './progress.ts';

export interface OpenOptions extends ValueOptions {
  /** Workers that a query may use. By default, the CPUs that the process is allowed. */
  readonly threads?: number | undefined;
  /** Bytes, or a size such as `'4GB'`. By default, 75% of the memory that the process is allowed. */
  readonly memoryLimit?: number | string | undefined;
  /** Where to spill past the memory limit. By default, the system's temporary folder. */
  readonly tempDirectory?: string | undefined;
  /** `'adaptive'`, the default, or one tier forced. */
  readonly tier?: TierSetting | undefined;
  /** Programs kept, 512 by default. 0 turns the cache off. */
  readonly cacheSize?: number | undefined;
  /** `true`, the default, `false`, or the folders and URL prefixes that SQL may touch. */
  readonly fileAccess?: boolean | readonly string[] | undefined;
  readonly http?: HttpOptions | undefined;
  readonly s3?: S3Options | undefined;
  readonly flight?: FlightOptions | undefined;
  /** Has a cluster run the queries over shared files. A text is the URL of Ray's dashboard. See docs/cluster.md. */
  readonly cluster?: string | ClusterOptions | undefined;
  /** The models behind the `ai_` functions and `ask`. By default there are none, and nothing is sent anywhere. */
  readonly models?: ModelsOptions | undefined;
  /** Hears of rows that an option skipped or padded. By default, `process.emitWarning` does. */
  readonly onWarning?: WarningListener | undefined;
}

export interface QueryOptions {
  /** Aborting it fails the query with `CANCELLED`. */
  readonly signal?: AbortSignal | undefined;
  /** Milliseconds from the start of a run, after which it fails with `TIMEOUT`. */
  readonly timeout?: number | undefined;
  /** Called every 100 ms while the query runs, so never for a short one. */
  readonly onProgress?: ProgressListener | undefined;
  /** In the place of the database's. */
  readonly onWarning?: WarningListener | undefined;
  /** In the place of the database's `models.maxCalls`. */
  readonly maxModelCalls?: number | undefined;
}

export interface OptionRule {
  /** Ends the sentence "It takes ...". */
  readonly takes: string;
  accepts(value: unknown): boolean;
  /** The value may hold credentials, so no message shows it. */
  readonly isSecret?: boolean;
}

export type Rules<Options> = Readonly<Record<keyof Options, OptionRule>>;

export const isText = (value: unknown) => typeof value === 'string' && value !== '';

export const oneOf = (...choices: string[]): OptionRule => ({
  takes: `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`,
  accepts: (value) => choices.includes(value as string),
});

export const wholeNumber = (least: number, most: number): OptionRule => ({
  takes: `a whole number from ${least} to ${most}`,
  accepts: (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
});

export const FLAG: OptionRule = { takes: 'true or false', accepts: (value) => typeof value === 'boolean' };

const FUNCTION: OptionRule = { takes: 'a function', accepts: (value) => typeof value === 'function' };

export function byteSize(size: unknown): number | undefined {
  const bytes = typeof size === 'string' ? parseByteSize(size) : size;
  return typeof bytes === 'number' && bytes >= 1 && bytes <= Number.MAX_SAFE_INTEGER ? Math.floor(bytes) : undefined;
}

const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isHttpUrl = (value: unknown) => /^https?:\/\//i.test(String(value)) && URL.canParse(String(value));
const GROUP: OptionRule = { takes: 'an object', accepts: isRecord, isSecret: true };

const HTTP_RULES: Rules<HttpOptions> = {
  headers: {
    takes: "headers by URL prefix, such as { 'https://example.com': { authorization: token } }",
    accepts: (value) =>
      isRecord(value) &&
      Object.entries(value).every(
        ([prefix, headers]) => isHttpUrl(prefix) && isRecord(headers) && Object.values(headers).every(isText),
      ),
    isSecret: true,
  },
  retries: wholeNumber(0, 20),
  timeout: wholeNumber(1, 2 ** 31 - 1),
};

const S3_RULES: Rules<S3Options> = {
  endpoint: { takes: 'an HTTP or HTTPS URL', accepts: isHttpUrl, isSecret: true },
  region: { takes: "a name such as 'us-east-1'", accepts: isText },
  credentials: {
    takes: "{ accessKeyId, secretAccessKey }, a function that gives a promise of them, or 'anonymous'",
    accepts: (value) =>
      value === 'anonymous' ||
      typeof value === 'function' ||
      (isText(Object(value).accessKeyId) && isText(Object(value).secretAccessKey)),
    isSecret: true,
  },
  forcePathStyle: FLAG,
};

const COUNT = wholeNumber(0, Number.MAX_SAFE_INTEGER);
const SIZE: OptionRule = {
  takes: "a number of bytes, or a size such as '4GB' or '512MiB'",
  accepts: (v) => !!byteSize(v),
};
/** `fetch` would refuse anything else, with an error that quotes it. */
const isHeader = (value: unknown) => typeof value === 'string' && /^[ -~]+$/.test(value);

const MODELS_RULES: Rules<ModelsOptions> = { chat: GROUP, embed: GROUP, maxCalls: COUNT, cacheLimit: SIZE };
const SHARED_MODEL_RULES = { maxTokens: wholeNumber(1, 2 ** 31 - 1), batchSize: wholeNumber(1, 2048) };

const REMOTE_MODEL_RULES: Rules<RemoteModelOptions> = {
  url: {
    takes: "an HTTP or HTTPS URL with no user or password, such as 'http://localhost:8080/v1'",
    accepts: (value) => typeof value === 'string' && isHttpUrl(value) && !/^[^/]*\/\/[^/?#]*@/.test(value),
    isSecret: true,
  },
  model: { takes: 'the name of a model', accepts: isText },
  apiKey: { takes: 'a line of ASCII text', accepts: isHeader, isSecret: true },
  headers: {
    takes: "names with lines of ASCII text, such as { 'api-key': key }",
    accepts: (value) =>
      isRecord(value) && Object.entries(value).every(([name, text]) => /^[\w-]+$/.test(name) && isHeader(text)),
    isSecret: true,
  },
  parameters: GROUP,
  timeout: HTTP_RULES.timeout,
  retries: HTTP_RULES.retries,
  concurrency: wholeNumber(1, 1024),
  requestsPerMinute: wholeNumber(1, Number.MAX_SAFE_INTEGER),
  ...SHARED_MODEL_RULES,
};

const LOCAL_MODEL_RULES: Rules<LocalModelOptions> = {
  local: { takes: 'the name of a model on Hugging Face, or the path of its folder', accepts: isText },
  dtype: { takes: "a name such as 'fp32' or 'q8'", accepts: isText },
  pooling: oneOf('mean', 'cls', 'last_token'),
  cacheDirectory: { takes: 'the path of a folder', accepts: isText },
  ...SHARED_MODEL_RULES,
};

export const TOKEN: OptionRule = {
  takes: 'printable ASCII, without spaces',
  accepts: (value) => typeof value === 'string' && /^[!-~]+$/.test(value),
  isSecret: true,
};

export const PEM: OptionRule = {
  takes: 'text or bytes in PEM form',
  accepts: (value) => isText(value) || value instanceof Uint8Array,
  isSecret: true,
};

const FLIGHT_RULES: Rules<FlightCredentials> = { token: TOKEN, ca: PEM };

const MACHINE_RULES = {
  threads: wholeNumber(1, 4096),
  memoryLimit: SIZE,
  tempDirectory: { takes: 'the path of a folder', accepts: isText },
} satisfies Record<string, OptionRule>;

const texts = (takes: string): OptionRule => ({
  takes,
  accepts: (value) => Array.isArray(value) && value.length > 0 && value.every(isText),
});

const DASHBOARD = "the URL of Ray's dashboard, such as 'http://ray-head:8265'";
const PATH: OptionRule = { takes: 'the path of a file', accepts: isText };

const RAY_RULES: Rules<RayOptions & { ca: unknown }> = {
  ...MACHINE_RULES,
  ray: { takes: DASHBOARD, accepts: (value) => isText(value) && isHttpUrl(value), isSecret: true },
  workers: wholeNumber(1, 1024),
  command: texts("a program and its arguments, such as ['npx', 'morselvm']"),
  certFile: PATH,
  keyFile: PATH,
  ca: PEM,
  token: TOKEN,
  startTimeout: wholeNumber(1, 2 ** 31 - 1),
};

const ADDRESS_RULES: Rules<WorkerAddresses & { ca: unknown }> = {
  urls: texts("the addresses of workers, such as ['grpc://10.0.0.1:7000']"),
  ca: PEM,
  token: TOKEN,
};

function checkClusterOptions(cluster: Partial<RayOptions & WorkerAddresses>): void {
  checkOptions('cluster', cluster, 'urls' in cluster ? ADDRESS_RULES : RAY_RULES);
  if ('urls' in cluster ? !cluster.urls || !cluster.token : !cluster.ray)
    throw new MorselError('INPUT', 'The option cluster needs either ray, or urls and token.');
  if (!cluster.certFile !== !cluster.keyFile) throw new MorselError('INPUT', 'certFile and keyFile go together.');
}

export const OPEN_RULES: Rules<OpenOptions> = {
  ...MACHINE_RULES,
  cluster: {
    takes: `${DASHBOARD}, or an object`,
    accepts: (value) => isRecord(value) || RAY_RULES.ray.accepts(value),
    isSecret: true,
  },
  tier: oneOf('adaptive', 'interpreted', 'baseline', 'optimized'),
  cacheSize: wholeNumber(0, 1_000_000),
  fileAccess: {
    takes: 'true, false, or an array of folders and URL prefixes',
    accepts: (value) => FLAG.accepts(value) || (Array.isArray(value) && value.every(isText)),
  },
  http: GROUP,
  s3: GROUP,
  flight: {
    takes: "credentials by URL prefix, such as { 'grpc+tls://example.com:8815': { token } }",
    accepts: (value) =>
      isRecord(value) && Object.entries(value).every(([url, given]) => isFlight(url) && isRecord(given)),
    isSecret: true,
  },
  models: GROUP,
  onWarning: FUNCTION,
  bigints: oneOf('auto', 'always', 'string'),
  decimals: oneOf('string', 'number'),
  timestamps: oneOf('date', 'string'),
};

const QUERY_RULES: Rules<QueryOptions> = {
  signal: { takes: 'an AbortSignal', accepts: (value) => value instanceof AbortSignal },
  timeout: { takes: 'a number of milliseconds', accepts: (value) => typeof value === 'number' && value >= 0 },
  onProgress: FUNCTION,
  onWarning: FUNCTION,
  maxModelCalls: COUNT,
};

const ASK_RULES: Rules<AskOptions> = {
  signal: QUERY_RULES.signal,
  timeout: QUERY_RULES.timeout,
  attempts: wholeNumber(1, 20),
  sampleRows: wholeNumber(0, 100),
};

export const show = (value: unknown): string => inspect(value, { depth: 0, maxArrayLength: 5, maxStringLength: 60 });

export function checkOptions(owner: string, options: unknown, rules: Readonly<Record<string, OptionRule>>): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new MorselError('INPUT', `The options of ${owner} must be an object, not ${show(options)}.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      throw new MorselError('INPUT', `${owner} has no option "${name}".${suggestion(name, Object.keys(rules))}`);
    }
    if (!rules[name].accepts(value)) {
      const shown = rules[name].isSecret ? 'what was given' : show(value);
      throw new MorselError('INPUT', `The option ${name} cannot be ${shown}. It takes ${rules[name].takes}.`);
    }
  }
}

function checkModels(models: ModelsOptions): void {
  checkOptions('models', models, MODELS_RULES);
  for (const role of ['chat', 'embed'] as const) {
    if (!models[role]) continue;
    const { local, url, model } = Object(models[role]);
    if (local === undefined ? url === undefined || model === undefined : url !== undefined) {
      throw new MorselError('INPUT', `models.${role} takes either { url, model } or { local }.`);
    }
    checkOptions(`models.${role}`, models[role], local === undefined ? REMOTE_MODEL_RULES : LOCAL_MODEL_RULES);
  }
}

export function checkOpenOptions(options: OpenOptions): void {
  checkOptions('open()', options, OPEN_RULES);
  checkOptions('http', options.http ?? {}, HTTP_RULES);
  checkOptions('s3', options.s3 ?? {}, S3_RULES);
  for (const credentials of Object.values(options.flight ?? {})) checkOptions('flight', credentials, FLIGHT_RULES);
  if (typeof options.cluster === 'object') checkClusterOptions(options.cluster);
  checkModels(options.models ?? {});
}

export const checkAskOptions = (options: AskOptions): void => checkOptions('ask()', options, ASK_RULES);

export const checkQueryOptions = (options: QueryOptions): void => checkOptions('query()', options, QUERY_RULES);
