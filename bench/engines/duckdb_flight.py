"""A pyarrow Flight server over DuckDB, with as much of Flight SQL as the ADBC driver needs for a query."""

import sys

import duckdb
from pyarrow import flight

# The fastest of 4,096, 16,384 and 65,536.
BATCH_ROWS = 16384


def texts_in(message):
    """The fields of a Protocol Buffers message in which all have a length."""
    while message:
        end = next(at for at in range(1, len(message)) if message[at] < 0x80) + 1
        size = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(message[1:end]))
        yield message[end : end + size]
        message = message[end + size :]


class Server(flight.FlightServerBase):
    database = duckdb.connect(config={"threads": int(sys.argv[1])})

    def get_flight_info(self, context, descriptor):
        name, *command = texts_in(descriptor.command)
        if not name.endswith(b".CommandStatementQuery"):
            raise NotImplementedError(name)
        return flight.FlightInfo(None, descriptor, [flight.FlightEndpoint(next(texts_in(command[0])), [])], -1, -1)

    def do_get(self, context, ticket):
        # pyarrow pulls the batches in C++, so no Python runs for each.
        result = self.database.cursor().execute(ticket.ticket.decode())
        return flight.RecordBatchStream(result.to_arrow_reader(BATCH_ROWS))


server = Server("grpc://127.0.0.1:0")
print(f"grpc://127.0.0.1:{server.port}", file=sys.stderr, flush=True)
server.serve()
