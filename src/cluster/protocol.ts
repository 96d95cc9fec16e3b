// What a coordinator and its workers say to each other, in Flight's actions and tickets.
import { deserialize, serialize } from 'node:v8';
import type { ErrorCode, ErrorContext } from '../errors.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import type { Warning } from '../warnings.ts';
import type { ExchangeShape } from './exchange/scan.ts';
import type { PackedPlan } from './plan/codec.ts';
import type { Listing } from './shared-files.ts';
import type { Task, TaskResult } from './task.ts';

/** Rows and plans may be as large as gRPC allows. */
export const MOST_MESSAGE_BYTES = 2 ** 31 - 1;
/** How often a worker shows that it is alive. */
export const BEAT_MS = 1000;

/**
 * The action `hold` opens a query on a worker, under a new id, and answers with a beat until it is cancelled. The
 * query's tasks and files end with it, also where the coordinator has vanished.
 */
export interface Hold {
  readonly hold: string;
  /** A plan means nothing to another version. */
  readonly version: string;
}

/** The ticket of `DoGet`, and the command of `DoPut`. */
export interface Ticket {
  readonly hold: string;
  readonly name: string;
}

/** A partition, and the worker that has it. */
export interface Location extends Ticket {
  readonly url: string;
}

export type TaskSource =
  | { readonly kind: 'exchange'; readonly shape: ExchangeShape; readonly locations: readonly Location[] }
  /** Without `task`, all of the files. */
  | { readonly kind: 'files'; readonly listing: Listing; readonly task: number | undefined };

/** The action `run`, which answers with an `Outcome`. */
export interface TaskRequest extends Task {
  readonly hold: string;
  readonly plan: PackedPlan;
  readonly sources: readonly TaskSource[];
  readonly remote: RemoteOptions;
  /** The certificates by which to know other workers. */
  readonly ca: string | undefined;
}

export type Outcome =
  | ({ readonly kind: 'done'; readonly warnings: readonly Warning[] } & TaskResult)
  | ({ readonly kind: 'failed'; readonly code: ErrorCode; readonly message: string } & Omit<ErrorContext, 'cause'>)
  /** An input could not be fetched from the worker with this hold. */
  | { readonly kind: 'lost'; readonly hold: string; readonly reason: string }
  /** The worker would read the files of this source with other types than the plan has. */
  | { readonly kind: 'unlike'; readonly source: number };

export const encode = <Message>(message: Message): Uint8Array => serialize(message);
export const decode = <Message>(bytes: Uint8Array = new Uint8Array()): Message => deserialize(bytes);
