// What each method of Flight does, for Flight SQL's commands and for plain paths and SQL texts.
import { isUtf8 } from 'node:buffer';
import { type Table, tableToIPC } from 'apache-arrow';
import type { Engine } from '../api/engine.ts';
import { MorselError } from '../errors.ts';
import { admit, READ_ONLY } from './admission.ts';
import { encodeSchema } from './batches.ts';
import { Handles, keyOf, Turns } from './bounds.ts';
import { STATEMENT_IDLE_MS, sqlInfo, typeInfo } from './capabilities.ts';
import { CatalogReader, everyRowOf, pathOf, unsupported } from './catalog.ts';
import { Guest, type Statement, schemaOf } from './guest.ts';
import { type Ingestion, ingest } from './ingest.ts';
import { asBuffer, fromIpc } from './ipc.ts';
import type { Handlers } from './listener.ts';
import type { Settled } from './options.ts';
import { readParameters } from './parameters.ts';
import {
  CancelRequest,
  CancelResult,
  type Descriptor,
  DescriptorType,
  type FlightData,
  FlightInfo,
  sizeOf,
} from './protocol.ts';
import { Results } from './results.ts';
import {
  BindResult,
  type Command,
  IfMissing,
  IfPresent,
  isPacked,
  pack,
  UpdateResult,
  unpack,
} from './sql-protocol.ts';

type Upload = AsyncGenerator<FlightData, void>;
type Action = (body: Uint8Array, signal: AbortSignal) => Promise<Uint8Array | undefined>;

const CANCELLED = 1;
const BYTES_FOR_VALUE = 128;
const NOTHING: Uint8Array = new Uint8Array(0);

/** Bytes that are no command of Flight SQL are SQL, so that any Flight client can ask. */
function commandOf(bytes: Uint8Array = NOTHING): Command {
  if (isPacked(bytes)) return refuseTransaction(unpack(bytes));
  if (!isUtf8(bytes)) throw new MorselError('INPUT', 'A command must be one of Flight SQL, or SQL in UTF-8.');
  return { name: 'CommandStatementQuery', query: asBuffer(bytes).toString() };
}

function refuseTransaction(command: Command): Command {
  if (!('transaction' in command && command.transaction?.length)) return command;
  throw new MorselError('UNSUPPORTED', 'The server has no transactions. Each statement commits by itself.');
}

function tablePath({ path = [] }: Descriptor): readonly string[] {
  if (path.length >= 1 && path.length <= 3) return path;
  throw new MorselError('INPUT', "A path is a table's name, after its catalog and its schema if need be.");
}

/** An upload to a path makes the table or adds to it, so it never loses rows. */
function ingestionOf(descriptor: Descriptor): Command {
  const [table, schema, catalog] = tablePath(descriptor).toReversed();
  const definition = { ifMissing: IfMissing.create, ifPresent: IfPresent.append };
  return { name: 'CommandStatementIngest', table, schema, catalog, definition };
}

function infoOf(descriptor: Descriptor, schema: Uint8Array, ticket: Uint8Array): FlightInfo {
  return { descriptor, schema, endpoints: [{ ticket: { ticket } }], totalRecords: -1, totalBytes: -1, ordered: true };
}

/** Fails an upload that passes a size, and tells the size of one that does not. */
function metered(messages: AsyncIterable<FlightData>, most: number, refusal: string) {
  const meter = {
    bytes: 0,
    async *[Symbol.asyncIterator]() {
      for await (const message of messages) {
        meter.bytes += (message.header?.length ?? 0) + sizeOf(message.body ?? []);
        if (meter.bytes > most) throw new MorselError('LIMIT', `${refusal}, which is ${most} bytes.`);
        yield message;
      }
    },
  };
  return meter;
}

export class Service {
  readonly handlers: Handlers;
  private readonly guest: Guest;
  private readonly settings: Settled;
  private readonly turns: Turns;
  private readonly prepared: Handles<Statement>;
  private readonly results: Results;

  /** Ending something takes no turn, since it is what frees one. */
  private readonly actions: Readonly<Record<string, readonly [description: string, act: Action]>> = {
    CreatePreparedStatement: ['Prepares a statement.', (body, signal) => this.prepare(unpack(body), signal)],
    ClosePreparedStatement: [
      'Frees a prepared statement.',
      async (body) => {
        const request = unpack(body);
        if (request.name !== 'ActionClosePreparedStatementRequest') throw unsupported(request);
        this.prepared.drop(keyOf(request.handle));
        return undefined;
      },
    ],
    CancelFlightInfo: [
      'Cancels a query.',
      async (body) => {
        this.cancel(CancelRequest.decode(body).info);
        return CancelResult.encode({ status: CANCELLED });
      },
    ],
    CancelQuery: [
      'Cancels a query, for older clients.',
      async (body) => {
        const request = unpack(body);
        if (request.name !== 'ActionCancelQueryRequest') throw unsupported(request);
        this.cancel(FlightInfo.decode(request.info ?? NOTHING));
        return pack('ActionCancelQueryResult', { status: CANCELLED });
      },
    ],
  };

  constructor(engine: Engine, settings: Settled) {
    this.guest = new Guest(engine, settings.fileAccess);
    this.settings = settings;
    this.turns = new Turns(settings.maxQueries, settings.maxStatements);
    this.prepared = new Handles('prepared statement', settings.maxStatements, STATEMENT_IDLE_MS);
    this.results = new Results(this.guest, settings.maxStatements, settings.maxQueries);
    this.handlers = {
      ListFlights: this.inTurn(this.listFlights),
      GetFlightInfo: this.inTurn(this.getFlightInfo),
      GetSchema: this.inTurn(this.getSchema),
      DoGet: this.inTurn(this.doGet),
      DoPut: this.inTurn(this.doPut),
      DoAction: this.doAction.bind(this),
      ListActions: () => Object.entries(this.actions).map(([type, [description]]) => ({ type, description })),
    };
  }

  clear(): void {
    this.prepared.clear();
    this.results.clear();
  }

  private inTurn<Request, Response>(method: (request: Request, signal: AbortSignal) => AsyncIterable<Response>) {
    const service = this;
    return async function* (request: Request, signal: AbortSignal) {
      using _ = await service.turns.take(signal);
      yield* method.call(service, request, signal);
    };
  }

  private async *listFlights(_: unknown, signal: AbortSignal) {
    const reader = new CatalogReader(this.guest, signal);
    for (const located of reader.relations()) {
      const path = pathOf(located);
      const schema = encodeSchema(await reader.schemaOf(located));
      yield infoOf({ type: DescriptorType.path, path }, schema, Buffer.from(everyRowOf(path)));
    }
  }

  private async *getSchema(descriptor: Descriptor, signal: AbortSignal) {
    yield { schema: await this.schemaFor(this.commandFor(descriptor), signal) };
  }

  /** The ticket of a table or a listing is the request itself, so it holds nothing and can be used again. */
  private async *getFlightInfo(descriptor: Descriptor, signal: AbortSignal) {
    const command = this.commandFor(descriptor);
    const isPath = descriptor.type === DescriptorType.path;
    const statement = isPath ? undefined : this.statementOf(command);
    if (statement) {
      const { handle, schema } = await this.results.open(statement, signal);
      yield infoOf(descriptor, schema, pack('TicketStatementQuery', { handle }));
    } else {
      const ticket = isPath ? Buffer.from(everyRowOf(tablePath(descriptor))) : (descriptor.command ?? NOTHING);
      yield infoOf(descriptor, await this.schemaFor(command, signal), ticket);
    }
  }

  private async *doGet({ ticket }: { readonly ticket?: Uint8Array | undefined }, signal: AbortSignal) {
    const command = commandOf(ticket);
    if (command.name === 'TicketStatementQuery') yield* this.results.read(keyOf(command.handle), signal);
    else if (command.name === 'CommandStatementQuery') yield* this.guest.results(this.admit(command.query), signal);
    else yield* fromIpc([tableToIPC(await this.listing(command, true, signal), 'stream')]);
  }

  private async *doPut(messages: Upload, signal: AbortSignal): AsyncGenerator<{ appMetadata: Uint8Array }, void, void> {
    const { value: first = {} } = (await messages.next()) as { value?: FlightData };
    const { descriptor } = first;
    if (!descriptor) {
      const hint = 'Some drivers send nothing for a table without batches: make that with CREATE TABLE.';
      throw new MorselError('INPUT', `The upload does not say what it is for. ${hint}`);
    }
    const command = descriptor.type === DescriptorType.path ? ingestionOf(descriptor) : commandOf(descriptor.command);
    const upload = (async function* () {
      yield first;
      yield* messages;
    })();
    const counted = (count: number) => ({ appMetadata: UpdateResult.encode({ count }) });
    switch (command.name) {
      case 'CommandStatementUpdate':
        return yield counted(await this.guest.update(this.admit(command.query), signal));
      case 'CommandPreparedStatementUpdate':
        return yield counted(await this.guest.update(await this.bound(keyOf(command.handle), upload), signal));
      case 'CommandPreparedStatementQuery': {
        const statement = await this.bound(keyOf(command.handle), upload);
        this.prepared.replace(keyOf(command.handle), statement, statement.bytes);
        return yield { appMetadata: BindResult.encode(command) };
      }
      case 'CommandStatementIngest':
        return yield counted(await this.ingest(command, upload, signal));
      default:
        throw unsupported(command);
    }
  }

  private async *doAction({ type = '', body = NOTHING }, signal: AbortSignal) {
    if (!Object.hasOwn(this.actions, type)) throw new MorselError('UNSUPPORTED', `The server has no action "${type}".`);
    const result = await this.actions[type][1](body, signal);
    if (result) yield { body: result };
  }

  private admit(text = ''): Statement {
    return { ...admit(text, this.settings.readOnly), bytes: text.length };
  }

  private commandFor(descriptor: Descriptor): Command {
    if (descriptor.type !== DescriptorType.path) return commandOf(descriptor.command);
    return { name: 'CommandStatementQuery', query: everyRowOf(tablePath(descriptor)) };
  }

  private statementOf(command: Command): Statement | undefined {
    if (command.name === 'CommandStatementQuery') return this.admit(command.query);
    return command.name === 'CommandPreparedStatementQuery' ? this.prepared.get(keyOf(command.handle)) : undefined;
  }

  private async schemaFor(command: Command, signal: AbortSignal): Promise<Uint8Array> {
    const statement = this.statementOf(command);
    if (statement) return encodeSchema(schemaOf((await this.guest.describe(statement, signal)).fields));
    return encodeSchema((await this.listing(command, false, signal)).schema);
  }

  private async listing(command: Command, wantsRows: boolean, signal: AbortSignal): Promise<Table> {
    if (command.name === 'CommandGetSqlInfo') return sqlInfo(this.settings.readOnly, command.wanted);
    if (command.name === 'CommandGetXdbcTypeInfo') return typeInfo(command.dataType);
    return new CatalogReader(this.guest, signal).answer(command, wantsRows);
  }

  private async prepare(request: Command, signal: AbortSignal): Promise<Uint8Array> {
    if (request.name !== 'ActionCreatePreparedStatementRequest') throw unsupported(request);
    refuseTransaction(request);
    using _ = await this.turns.take(signal);
    const statement = this.admit(request.query);
    const { parameters, result } = await this.guest.outline(statement, signal);
    return pack('ActionCreatePreparedStatementResult', {
      handle: this.prepared.add(statement, statement.bytes),
      resultSchema: result && encodeSchema(result),
      parameterSchema: encodeSchema(parameters),
    });
  }

  private async bound(key: string, upload: Upload) {
    const statement = this.prepared.get(key);
    const { maxMessageBytes } = this.settings;
    const meter = metered(upload, maxMessageBytes, 'The parameters are larger than one message may be');
    const sets = await readParameters(this.guest.engine, statement.parameters, meter);
    const values = sets.length * statement.parameters.length;
    return { ...statement, sets, bytes: statement.text.length + meter.bytes + BYTES_FOR_VALUE * values };
  }

  private ingest(ingestion: Ingestion, upload: Upload, signal: AbortSignal): Promise<number> {
    if (this.settings.readOnly) throw new MorselError('PERMISSION', READ_ONLY);
    const { engine } = this.guest;
    const most = engine.settings.values.memoryLimit;
    return ingest(
      engine,
      ingestion,
      metered(upload, most, "The upload is larger than the server's memory limit"),
      signal,
    );
  }

  private cancel({ endpoints = [] }: FlightInfo = {}): void {
    const command = commandOf(endpoints[0]?.ticket?.ticket);
    this.results.cancel(keyOf(command.name === 'TicketStatementQuery' ? command.handle : undefined));
  }
}
