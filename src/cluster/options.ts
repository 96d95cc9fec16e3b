/** Workers that Ray starts, one process each. */
export interface RayOptions {
  /** The URL of Ray's dashboard, such as `http://ray-head:8265`. */
  readonly ray: string;
  /** By default, one on each node that has CPUs. */
  readonly workers?: number | undefined;
  /** Of each worker. By default, its share of its node's. */
  readonly threads?: number | undefined;
  readonly memoryLimit?: number | string | undefined;
  /** Where each worker keeps partitions and spills. By default, its system's temporary folder. */
  readonly tempDirectory?: string | undefined;
  /** What starts morselvm on a node. By default, `morselvm` on its PATH, or else this copy at the same path. */
  readonly command?: readonly string[] | undefined;
  /** The paths, on each node, of its certificate and its key. With them, all calls to workers use TLS. */
  readonly certFile?: string | undefined;
  readonly keyFile?: string | undefined;
  /** The token of a Ray cluster that asks for one. By default, the variable `RAY_AUTH_TOKEN`. */
  readonly token?: string | undefined;
  /** Milliseconds to wait for the workers to start. 120,000 by default. */
  readonly startTimeout?: number | undefined;
}

/** Workers that run already, as `morselvm worker`. */
export interface WorkerAddresses {
  /** Each is `grpc://host:port` or `grpc+tls://host:port`. */
  readonly urls: readonly string[];
  readonly token: string;
}

export type ClusterOptions = (RayOptions | WorkerAddresses) & {
  /** The certificates to trust in workers, in PEM form. By default, those that Node.js trusts. */
  readonly ca?: string | Uint8Array | undefined;
};
