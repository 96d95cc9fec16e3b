export interface HttpOptions {
  /** Headers for the URLs under each prefix, as in `{ 'https://example.com/data': { authorization: token } }`. */
  readonly headers?: Readonly<Record<string, Readonly<Record<string, string>>>> | undefined;
  /** How often a request that failed is made again, for S3 too. 3 by default. */
  readonly retries?: number | undefined;
  /** Milliseconds for which a server may stay silent before a request fails, for S3 too. 30,000 by default. */
  readonly timeout?: number | undefined;
}

export interface S3Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

/** What is left out comes from the AWS SDK's own sources: the environment, shared files and the machine's role. */
export interface S3Options {
  /** The URL of a service other than Amazon's. */
  readonly endpoint?: string | undefined;
  readonly region?: string | undefined;
  /** `'anonymous'` sends requests unsigned, for public buckets. */
  readonly credentials?: S3Credentials | (() => Promise<S3Credentials>) | 'anonymous' | undefined;
  /** Names the bucket in the path, and not in the host. By default, true where there is an `endpoint`. */
  readonly forcePathStyle?: boolean | undefined;
}

export interface FlightCredentials {
  /** Sent as a bearer token. */
  readonly token?: string | undefined;
  /** The certificates to trust, in PEM form. By default, those that Node.js trusts. */
  readonly ca?: string | Uint8Array | undefined;
}

/** For the URLs under each prefix, as in `{ 'grpc+tls://example.com:8815': { token } }`. */
export type FlightOptions = Readonly<Record<string, FlightCredentials>>;

export interface RemoteOptions {
  readonly flight?: FlightOptions | undefined;
  readonly http?: HttpOptions | undefined;
  readonly s3?: S3Options | undefined;
  /** Where a file is kept for a query, if its server cannot send parts of it. */
  readonly tempDirectory?: string | undefined;
}
