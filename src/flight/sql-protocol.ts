// The messages of Flight SQL, which travel inside Flight's own as a name and bytes.
import { asBuffer } from './ipc.ts';
import { type Message, message, type ValueOf } from './message.ts';

const PREFIX = 'type.googleapis.com/arrow.flight.protocol.sql.';
const Any = message({ typeUrl: [1, 'string'], value: [2, 'bytes'] });

export const IfMissing = { create: 1, fail: 2 } as const;
export const IfPresent = { fail: 1, append: 2, replace: 3 } as const;

const Text = message({ query: [1, 'string'], transaction: [2, 'bytes'] });
const Handle = message({ handle: [1, 'bytes'] });
const Nothing = message({});
const SCHEMA_FILTER = { catalog: [1, 'string'], schemaPattern: [2, 'string'] } as const;

const MESSAGES = {
  CommandStatementQuery: Text,
  CommandStatementUpdate: Text,
  CommandPreparedStatementQuery: Handle,
  CommandPreparedStatementUpdate: Handle,
  CommandStatementIngest: message({
    definition: [1, message({ ifMissing: [1, 'int32'], ifPresent: [2, 'int32'] })],
    table: [2, 'string'],
    schema: [3, 'string'],
    catalog: [4, 'string'],
    temporary: [5, 'bool'],
    transaction: [6, 'bytes'],
    options: [1000, message({ key: [1, 'string'] }), 'repeated'],
  }),
  TicketStatementQuery: Handle,
  CommandGetSqlInfo: message({ wanted: [1, 'uint32', 'repeated'] }),
  CommandGetXdbcTypeInfo: message({ dataType: [1, 'int32'] }),
  CommandGetCatalogs: Nothing,
  CommandGetDbSchemas: message(SCHEMA_FILTER),
  CommandGetTables: message({
    ...SCHEMA_FILTER,
    tablePattern: [3, 'string'],
    tableTypes: [4, 'string', 'repeated'],
    includeSchema: [5, 'bool'],
  }),
  CommandGetTableTypes: Nothing,
  CommandGetPrimaryKeys: message({ catalog: [1, 'string'], schema: [2, 'string'], table: [3, 'string'] }),
  CommandGetExportedKeys: Nothing,
  CommandGetImportedKeys: Nothing,
  CommandGetCrossReference: Nothing,
  ActionCreatePreparedStatementRequest: Text,
  ActionCreatePreparedStatementResult: message({
    handle: [1, 'bytes'],
    resultSchema: [2, 'bytes'],
    parameterSchema: [3, 'bytes'],
  }),
  ActionClosePreparedStatementRequest: Handle,
  ActionCancelQueryRequest: message({ info: [1, 'bytes'] }),
  ActionCancelQueryResult: message({ status: [1, 'int32'] }),
};

/** These two are sent bare. */
export const UpdateResult = message({ count: [1, 'int64'] });
export const BindResult = Handle;

export type Name = keyof typeof MESSAGES;
export type Fields<N extends Name> = ValueOf<(typeof MESSAGES)[N]>;
export type Command<N extends Name = Name> = { [Each in N]: { readonly name: Each } & Fields<Each> }[N];

export const pack = <N extends Name>(name: N, fields: Fields<N>): Uint8Array =>
  Any.encode({ typeUrl: PREFIX + name, value: (MESSAGES[name] as Message<unknown>).encode(fields) });

/** Whether the bytes are a packed message, whose first field is its name. */
export const isPacked = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x0a && asBuffer(bytes).toString('latin1', 2, 2 + PREFIX.length) === PREFIX;

/** A message that is not known here has only its name. */
export function unpack(bytes: Uint8Array = new Uint8Array(0)): Command {
  const { typeUrl = '', value = new Uint8Array(0) } = Any.decode(bytes);
  const name = typeUrl.replace(PREFIX, '') as Name;
  return { ...(Object.hasOwn(MESSAGES, name) && MESSAGES[name].decode(value)), name } as Command;
}
