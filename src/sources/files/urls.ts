export const isUrl = (path: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(path);

export const isS3 = (path: string): boolean => /^s3a?:\/\//i.test(path);

export const isFlight = (path: string): boolean => /^grpc(\+tcp|\+tls)?:\/\//i.test(path);

/** `URL` gives no origin for schemes that browsers do not know. */
const originOf = ({ href, origin, protocol, host }: URL): string => (isFlight(href) ? `${protocol}//${host}` : origin);

/** A password may hold any character, so in a URL that does not parse it is taken to reach to the last `@`. */
const userOf = (url: string): RegExp => (URL.canParse(url) ? /(?<=:\/\/)[^/?#]*@/ : /(?<=:\/\/).*@/s);

/** In an S3 key, a question mark is a wildcard, unless it looks like the start of a query. */
const queryOf = (url: string): RegExp => (isS3(url) ? /\?[\w-]+=.*/s : /[?#].*/s);

/** What may be shown of a path: a URL has no user, password, query or fragment. */
export const shownPath = (path: string): string =>
  isUrl(path) ? path.replace(userOf(path), '').replace(queryOf(path), '') : path;

/** Stars out the same parts of every URL in a text, and keeps its length. */
export function maskUrls(text: string): string {
  const mask = (part: string) => '*'.repeat(part.length);
  return text.replace(/\b(?:https?|s3a?|grpc(?:\+tcp|\+tls)?):\/\/(?:[^'\n]|'')*/gi, (url) =>
    url.replace(userOf(url), mask).replace(queryOf(url), mask),
  );
}

/** A URL as a list of steps, from its origin down. Undefined where a server might take a step back up. */
function stepsOf(url: string): string[] | undefined {
  if (!isS3(url) && !URL.canParse(url)) return undefined;
  const parsed = isS3(url) ? undefined : new URL(url);
  const steps = parsed
    ? [originOf(parsed), ...parsed.pathname.split('/').slice(1)]
    : ['s3', ...url.split('/').slice(2)];
  const mayClimb = (step: string) => /(^|\\|%2f|%5c)(\.|%2e|%252e){2}($|\\|;|%)/i.test(step);
  return steps[0] === 'null' || steps.some(mayClimb) ? undefined : steps;
}

/** A prefix stands for a folder: `https://host/data` holds `data/a.csv`, but not `data2/a.csv`. */
export function isUnderPrefix(url: string, prefix: string): boolean {
  const [steps, required] = [stepsOf(url), stepsOf(prefix.replace(/\/$/, ''))];
  if (!steps || !required) return false;
  return required.every((step, at) => step === steps[at] || (step === '' && at === required.length - 1));
}
