// The messages and methods of Arrow Flight, as far as they are used.
import { protobuf } from './libraries.ts';
import { message, type ValueOf } from './message.ts';

export const DescriptorType = { path: 1, command: 2 } as const;

export const Descriptor = message({ type: [1, 'int32'], command: [2, 'bytes'], path: [3, 'string', 'repeated'] });
export type Descriptor = ValueOf<typeof Descriptor>;

export const Ticket = message({ ticket: [1, 'bytes'] });
const Endpoint = message({ ticket: [1, Ticket], locations: [2, message({ uri: [1, 'string'] }), 'repeated'] });
export type Endpoint = ValueOf<typeof Endpoint>;

export const FlightInfo = message({
  schema: [1, 'bytes'],
  descriptor: [2, Descriptor],
  endpoints: [3, Endpoint, 'repeated'],
  totalRecords: [4, 'int64'],
  totalBytes: [5, 'int64'],
  ordered: [6, 'bool'],
});
export type FlightInfo = ValueOf<typeof FlightInfo>;

export const CancelRequest = message({ info: [1, FlightInfo] });
export const CancelResult = message({ status: [1, 'int32'] });

/** One message of an Arrow IPC stream. */
export interface FlightData {
  /** In the first message of an upload. */
  readonly descriptor?: Descriptor | undefined;
  /** The flatbuffer, without the length before it. */
  readonly header?: Uint8Array | undefined;
  readonly appMetadata?: Uint8Array | undefined;
  /** In parts, which must not change until the message is sent. One that was received has at most one part. */
  readonly body?: readonly Uint8Array[] | undefined;
}

const BODY_FIELD = 1000;
const LENGTH_DELIMITED = 2;

const WireData = message({
  descriptor: [1, Descriptor],
  header: [2, 'bytes'],
  appMetadata: [3, 'bytes'],
  body: [BODY_FIELD, 'bytes'],
});

export const sizeOf = (parts: readonly Uint8Array[]): number => parts.reduce((sum, { length }) => sum + length, 0);

/** All that gRPC does with a message's Buffer is to copy it behind a prefix, so the parts need no joining first. */
function gathered(parts: readonly Uint8Array[]): Buffer {
  const length = sizeOf(parts);
  const copy = (target: Uint8Array, start = 0) => {
    let end = start;
    for (const part of parts) {
      target.set(part, end);
      end += part.length;
    }
    return length;
  };
  return { length, byteLength: length, copy } as Buffer;
}

interface Codec<Value> {
  encode(value: Value): Uint8Array;
  decode(bytes: Uint8Array): Value;
}

const Data: Codec<FlightData> = {
  encode({ body = [], ...rest }) {
    const start = protobuf().Writer.create();
    start.uint32((BODY_FIELD << 3) | LENGTH_DELIMITED).uint32(sizeOf(body));
    return gathered([WireData.encode(rest), ...(body.length > 0 ? [start.finish(), ...body] : [])]);
  },
  decode(bytes) {
    const { body, ...rest } = WireData.decode(bytes);
    return { ...rest, body: body ? [body] : [] };
  },
};

const Empty = message({});

/** What each method takes and gives. On the wire, one message is a stream like any other. */
export const METHODS = {
  Handshake: [Empty, Empty],
  ListFlights: [Empty, FlightInfo],
  GetFlightInfo: [Descriptor, FlightInfo],
  GetSchema: [Descriptor, message({ schema: [1, 'bytes'] })],
  DoGet: [Ticket, Data],
  DoPut: [Data, message({ appMetadata: [1, 'bytes'] })],
  DoAction: [message({ type: [1, 'string'], body: [2, 'bytes'] }), message({ body: [1, 'bytes'] })],
  ListActions: [Empty, message({ type: [1, 'string'], description: [2, 'string'] })],
} as const;

export type Method = keyof typeof METHODS;
export type RequestOf<M extends Method> = ReturnType<(typeof METHODS)[M][0]['decode']>;
export type ResponseOf<M extends Method> = ReturnType<(typeof METHODS)[M][1]['decode']>;

export function wireOf(method: Method) {
  const [request, response] = METHODS[method] as readonly Codec<unknown>[];
  return { path: `/arrow.flight.protocol.FlightService/${method}`, request, response };
}
